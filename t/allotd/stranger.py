#!/usr/bin/env python3
"""A client written from docs/protocol.md alone, and the misbehaviour that tests ask of it.

Usage: stranger.py CERTIFICATE ACT [ARGUMENT]...   It talks only to the test's own pool.
"""

import contextlib
import os
import select
import socket
import ssl
import sys
import time
from collections.abc import Callable

ADDRESS = ("127.0.0.1", int(os.environ["POOL_PORT"]))
PATIENCE_S = 120


class Client:
    def __init__(self, certificate: str, newest: ssl.TLSVersion = ssl.TLSVersion.TLSv1_3) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(os.environ["POOL"] + "/tls/ca.pem")
        context.maximum_version = newest
        if certificate != "none":
            context.load_cert_chain(certificate)
        plain = socket.create_connection(ADDRESS, PATIENCE_S)
        self.socket = context.wrap_socket(plain, server_hostname=ADDRESS[0])
        self.input = self.socket.makefile("rb")
        self.tag = 0
        self.receive()

    def send(self, kind: str, tag: int, verb: str, fields: str = "", body: str = "") -> None:
        head, tail = fields.encode(), body.encode()
        header = f"allot/1 {kind} {tag} {verb} {len(head)} {len(tail)}\n"
        self.socket.sendall(header.encode() + head + tail)

    def receive(self) -> tuple[str, int, str, str, str]:
        header = self.input.readline().decode()
        if not header:
            raise ConnectionError("closed")
        _, kind, tag, verb, fields_len, body_len = header.split()
        fields = self.input.read(int(fields_len)).decode()
        body = self.input.read(int(body_len)).decode(errors="replace")
        if verb == "goodbye":
            raise ConnectionError("goodbye: " + body)
        return kind, int(tag), verb, fields, body

    def call(self, verb: str, fields: str = "", body: str = "") -> tuple[str, str]:
        """Returns "reply" or "failure", and all the bodies."""
        self.tag += 1
        self.send("request", self.tag, verb, fields, body)
        bodies = ""
        while True:
            kind, _, _, _, part = self.receive()
            bodies += part
            if kind in ("reply", "failure"):
                return kind, bodies


def lines(text: str) -> str:
    """Arguments separate lines with ";"."""
    return text.replace(";", "\n") + "\n" if text else ""


def call(certificate: str, verb: str, fields: str = "", body: str = "") -> None:
    print(*Client(certificate).call(verb, lines(fields), lines(body)))


def rights(certificate: str) -> None:
    """Tries every request that the daemon has, and prints those that are not denied."""
    client = Client(certificate)
    names = [line for line in client.call("verbs")[1].splitlines() if line.startswith("Name = ")]
    for verb in sorted(name.split('"')[1] for name in names):
        kind, text = client.call(verb)
        print(verb, "no" if kind == "failure" and text.startswith("permission denied") else "yes")


def raw(certificate: str, text: str) -> None:
    """Sends the text, answers nothing, and waits to be dropped."""
    client = Client(certificate)
    client.socket.sendall(text.replace(";", "\n").encode())
    while True:
        print(client.receive()[2])


def plain(_: str, text: str) -> None:
    with socket.create_connection(ADDRESS, PATIENCE_S) as connection:
        connection.sendall(text.encode())
        while connection.recv(4096):
            pass
    raise ConnectionError("closed")


def old_tls(certificate: str) -> None:
    Client(certificate, ssl.TLSVersion.TLSv1_2)


def stay(*keep: object) -> None:
    print("holding", len(keep), flush=True)
    time.sleep(PATIENCE_S)


def idlers(_: str, count: str) -> None:
    stay(*[socket.create_connection(ADDRESS, PATIENCE_S) for _ in range(int(count))])


def half_frames(certificate: str, count: str) -> None:
    """Begins a frame of 30 MB on each of so many connections, and hears of the last."""
    clients = [Client(certificate) for _ in range(int(count))]
    for client in clients:
        client.socket.sendall(b"allot/1 request 1 query 0 30000000\n")
    ready, _, _ = select.select([client.socket for client in clients], [], [], PATIENCE_S)
    next(client for client in clients if client.socket is ready[0]).receive()


def large_frames(certificate: str) -> None:
    """Sends all without waiting, and prints how each was answered. Another hangs up on its own."""
    client, leaver = Client(certificate), Client(certificate)
    names = "{" + ",".join(f"N{i}" for i in range(50000)) + "}"
    leaver.send("request", 1, "query", f"Constraint = size({names}) > 0\n")
    leaver.socket.close()
    jobs = "".join(f"ProcId = {i}\nOwn = {names if i == 5000 else i}\n\n" for i in range(10000))
    cluster = 'ClusterId = 1\nCmd = "/bin/true"\nIwd = "/"\nTransferExecutable = false\n\n'
    requests = [
        ("submit-begin", "", ""),
        ("submit-jobs", "", cluster + jobs),
        ("job-edit", 'Job = "1.0"\n', f"Bad = {names} +\n"),
        ("query", f'Type = "None"\nConstraint = size({names}) > 0\n', ""),
        ("submit-commit", "", ""),
    ]
    for tag, request in enumerate(requests, 1):
        client.send("request", tag, *request)
    for _, kind, verb, body in sorted((a[1], a[0], a[2], a[4]) for a in (client.receive() for _ in requests)):
        print(kind, verb, body)


def pipeline(_: str, host: str) -> None:
    """Sends HTTP requests and reads nothing. Prints how many MB were taken, up to 100."""
    with socket.create_connection((host, ADDRESS[1]), 3) as connection:
        requests, sent = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000, 0
        with contextlib.suppress(TimeoutError):
            while sent < 10**8:
                connection.sendall(requests)
                sent += len(requests)
    print(sent // 10**6)


def silent_dns(_: str) -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 53))
        server.settimeout(PATIENCE_S)
        with socket.create_connection(ADDRESS, PATIENCE_S, ("127.0.0.9", 0)) as connection:
            connection.sendall(b"\x16")
            server.recv(512)
            stay(connection)


def deaf(certificate: str, count: str) -> None:
    """Asks for everything many times over, and reads nothing."""
    client = Client(certificate)
    for tag in range(1, int(count) + 1):
        client.send("request", tag, "query")
    stay(client)


def mute_node(certificate: str, body: str) -> None:
    """Advertises, and then answers only pings."""
    client = Client(certificate)
    client.call("update", "Complete = true\n", lines(body))
    client.call("claim-list")
    print("advertised", flush=True)
    while True:
        kind, tag, verb, _, _ = client.receive()
        print(verb, flush=True)
        if (kind, verb) == ("request", "ping"):
            client.send("reply", tag, verb)


def notify_socket(_: str, path: str) -> None:
    """Stands where systemd would."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.settimeout(PATIENCE_S)
        listener.bind(path)
        while True:
            print(listener.recv(4096).decode(), flush=True)


ACTS: list[Callable[..., None]] = [
    call, rights, raw, plain, old_tls, idlers, half_frames, large_frames, pipeline, silent_dns, deaf, mute_node,
    notify_socket,
]  # fmt: skip

if __name__ == "__main__":
    try:
        {act.__name__: act for act in ACTS}[sys.argv[2]](sys.argv[1], *sys.argv[3:])
    except (ConnectionError, ssl.SSLError) as ending:
        print(ending)
