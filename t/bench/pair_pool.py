"""Two managers, three members of etcd, nodes and a client, each in a network namespace of its own.

The caller must be in a user and network namespace, where this makes a bridge. Each part's output
comes through a pipe, so that it is dated by one clock and outlasts a full disk.
"""

from __future__ import annotations

import base64
import http.client
import json
import os
import re
import resource
import shutil
import signal
import ssl
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

MANAGERS = ("cm1", "cm2")
MEMBERS = ("etcd1", "etcd2", "etcd3")
NODES = ("wn1", "wn2")
PARTS = (*MANAGERS, *MEMBERS, *NODES, "client")
NO_SUCH_CARD = "02:00:00:00:00:ff"


def wait_for(what: str, condition: Callable[[], T | None], seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.4)
    return result


def run(*command: str | Path, stdin: str | None = None) -> str:
    return subprocess.run(command, input=stdin, check=True, text=True, stdout=subprocess.PIPE).stdout


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def faketime_library() -> str:
    """Empty if a process that was killed under it had this one's id, and left a semaphore."""
    command = ["faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD"]
    return subprocess.run(command, text=True, capture_output=True).stdout.strip()


class PairPool:
    def __init__(self, folder: Path, subnet: int, *knobs: str, shifts_clocks: bool = False) -> None:
        self.folder = folder
        self.subnet = subnet
        self.shifts_clocks = shifts_clocks
        self.holders: dict[str, subprocess.Popen[bytes]] = {}
        self.running: dict[str, subprocess.Popen[str]] = {}
        self.lines: dict[str, list[tuple[float, str]]] = {part: [] for part in PARTS}
        self.replaced: set[str] = set()
        hosts = [word for part in MANAGERS for word in ("-host", self.address(part))]
        run("allot", "init", folder, *hosts)
        self._make_etcd_certificates()
        lines = (
            "ETCD_ENDPOINTS = " + " ".join(self.url(member, 2379) for member in MEMBERS),
            f"ETCD_CA_FILE = {folder}/etcd-ca.pem",
            f"ETCD_CERT = {folder}/etcd-client.pem",
            f"ETCD_KEY = {folder}/etcd-client.key",
            f"JOB_SPOOL_DIR = {folder}/spool",
            *knobs,
        )
        (folder / "conf.d/pair.conf").write_text("\n".join(lines) + "\n")
        for node in NODES:
            config = Path(run("allot", "cert", "-config", folder / "allot.conf", "issue", "node", node).strip())
            own = (f"EXECUTE = {folder}/execute-{node}", "NODE_CGROUP = none", "ASSIGN_CPU_AFFINITY = false")
            config.write_text(config.read_text() + "\n".join((*own, "DISK = 100000000", *knobs)) + "\n")

    def __enter__(self) -> PairPool:
        bridge = f"bridge{self.subnet}"
        run("ip", "-batch", "-", stdin=f"link add {bridge} up type bridge\naddr add 10.9.{self.subnet}.1/24 dev {bridge}\n")
        for part in PARTS:
            holder = subprocess.Popen(
                ["unshare", "--net", "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            assert holder.stdout is not None
            holder.stdout.readline()
            self.holders[part] = holder
            run("ip", *f"link add {part}-{self.subnet} up master {bridge} type veth peer eth0 netns {holder.pid}".split())
            self._ip(part, f"link set lo up\nlink set eth0 up\naddr add {self.address(part)}/24 dev eth0\n")
        return self

    def __exit__(self, *_: object) -> None:
        for part in (*NODES, *MANAGERS, *MEMBERS):
            if part in self.running:
                self.signal(part, signal.SIGCONT)
                self.end(part, signal.SIGTERM if part in MANAGERS else signal.SIGKILL)
        for holder in self.holders.values():
            holder.communicate()

    def _make_etcd_certificates(self) -> None:
        def make(name: str, *options: str | Path) -> None:
            key, path = self.folder / f"etcd-{name}.key", self.folder / f"etcd-{name}.pem"
            command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 30 -config /dev/null".split()
            subprocess.run(
                [*command, "-subj", f"/CN={name}", "-keyout", key, "-out", path, *options], check=True, capture_output=True
            )

        signed: tuple[str | Path, ...] = ("-CA", self.folder / "etcd-ca.pem", "-CAkey", self.folder / "etcd-ca.key")
        addresses = ",".join(f"IP:{self.address(member)}" for member in MEMBERS)
        make("ca", "-addext", "basicConstraints=critical,CA:TRUE")
        make("server", *signed, "-addext", f"subjectAltName={addresses}")
        make("client", *signed, "-addext", "extendedKeyUsage=clientAuth")

    # The network.

    def address(self, part: str) -> str:
        return f"10.9.{self.subnet}.{10 + PARTS.index(part)}"

    def url(self, member: str, port: int) -> str:
        return f"{'https' if port == 2379 else 'http'}://{self.address(member)}:{port}"

    def inside(self, part: str) -> list[str]:
        return ["nsenter", "--net", "--target", str(self.holders[part].pid)]

    def _ip(self, part: str, commands: str) -> None:
        run(*self.inside(part), "ip", "-batch", "-", stdin=commands)

    def cut(self, part: str, other: str, is_cut: bool) -> None:
        """Has what `part` sends to `other` vanish, or arrive again."""
        entry = f"{self.address(other)} lladdr {NO_SUCH_CARD} dev eth0"
        self._ip(part, f"neigh replace {entry} nud permanent\n" + ("" if is_cut else f"neigh del {entry}\n"))

    # The processes.

    def _command(self, part: str) -> list[str]:
        folder = self.folder
        if part in MEMBERS:
            peers = ",".join(f"{member}={self.url(member, 2380)}" for member in MEMBERS)
            return f"""{os.environ["ETCD"]} --name {part} --data-dir {folder}/{part} --logger zap --log-level error
                --initial-cluster {peers} --initial-cluster-state {"existing" if part in self.replaced else "new"}
                --listen-peer-urls {self.url(part, 2380)} --initial-advertise-peer-urls {self.url(part, 2380)}
                --listen-client-urls {self.url(part, 2379)} --advertise-client-urls {self.url(part, 2379)}
                --cert-file {folder}/etcd-server.pem --key-file {folder}/etcd-server.key --pre-vote
                --client-cert-auth --trusted-ca-file {folder}/etcd-ca.pem --strict-reconfig-check=false""".split()
        command = ["env"]
        if self.shifts_clocks:
            if not (folder / f"{part}.clock").exists():
                self.set_clock(part, 0)
            command += [
                "LD_PRELOAD=" + wait_for("faketime", faketime_library),
                f"FAKETIME_TIMESTAMP_FILE={folder}/{part}.clock",
                "ASAN_OPTIONS=verify_asan_link_order=0",
                *"FAKETIME_CACHE_DURATION=1 FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1".split(),
            ]
        if part in NODES:
            return [*command, "allot-node", "-config", f"{folder}/issued/node-{part}/allot.conf"]
        state = f"_CONDOR_STATE_DIR={folder}/{part}"
        return [*command, state, "allotd", "-config", f"{folder}/allot.conf", "-name", f"{part}@pair"]

    def start(self, *parts: str) -> None:
        for part in parts:
            process = subprocess.Popen(
                self.inside(part) + self._command(part),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
            self.running[part] = process
            threading.Thread(target=self._keep_output, args=(part, process), daemon=True).start()

    def _keep_output(self, part: str, process: subprocess.Popen[str]) -> None:
        assert process.stdout is not None
        with process.stdout, open(self.folder / f"{part}.log", "a", buffering=1) as log:
            for line in process.stdout:
                self.lines[part].append((time.monotonic(), line))
                log.write(f"{time.monotonic():.3f} {line}")

    def signal(self, part: str, number: int) -> None:
        self.running[part].send_signal(number)

    def end(self, part: str, number: int) -> int:
        self.signal(part, number)
        return self.running.pop(part).wait()

    def fill_disk(self, part: str, is_full: bool) -> None:
        if self.running[part].poll() is None:
            limit = 1 if is_full else resource.RLIM_INFINITY
            resource.prlimit(self.running[part].pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    def set_clock(self, part: str, ahead_s: int) -> None:
        (self.folder / "next.clock").write_text(f"+{ahead_s}\n")
        (self.folder / "next.clock").rename(self.folder / f"{part}.clock")

    def logged_after(self, parts: tuple[str, ...], pattern: str, moment: float) -> float | None:
        times = [at for part in parts for at, line in self.lines[part][-2000:] if at > moment and re.search(pattern, line)]
        return min(times, default=None)

    def allot(self, command: str, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.inside("client"), "allot", command, "-config", f"{self.folder}/allot.conf", *arguments],
            input=stdin,
            text=True,
            capture_output=True,
            cwd=self.folder,
        )

    def settled_leader(self) -> str | None:
        """The leader, if the other manager is ready to take over."""
        states = self.allot("managers", "-constraint", 'MyType == "HAD"', "-af", "State").stdout.split()
        return MANAGERS[states.index("leader")] if sorted(states) == ["leader", "standby"] else None

    # etcd, from the bridge, which no partition cuts off.

    def etcd_post(self, member: str, path: str, request: dict[str, Any], seconds: float) -> http.client.HTTPResponse:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.load_verify_locations(self.folder / "etcd-ca.pem")
        tls.load_cert_chain(self.folder / "etcd-client.pem", self.folder / "etcd-client.key")
        connection = http.client.HTTPSConnection(self.address(member), 2379, context=tls, timeout=seconds)
        connection.request("POST", f"/v3/{path}", json.dumps(request))
        return connection.getresponse()

    def etcd_call(self, path: str, request: dict[str, Any]) -> dict[str, Any] | None:
        """None unless some member carries it out."""
        for member in self.running.keys() & MEMBERS:
            try:
                with self.etcd_post(member, path, request, 2) as reply:
                    if reply.status == 200:
                        return dict(json.load(reply))
            except (OSError, http.client.HTTPException):
                pass
        return None

    def replace_member(self, lost: str) -> None:
        """As its operator would, for one that has ended and whose disk is gone."""
        peer = [self.url(lost, 2380)]

        def find(is_new: bool) -> list[str]:
            members = wait_for("etcd's members", lambda: self.etcd_call("cluster/member/list", {}))["members"]
            return [member["ID"] for member in members if member["peerURLs"] == peer and is_new != ("name" in member)]

        shutil.rmtree(self.folder / lost)
        while old := find(is_new=False):
            self.etcd_call("cluster/member/remove", {"ID": old[0]})
        while not find(is_new=True):
            self.etcd_call("cluster/member/add", {"peerURLs": peer})
        self.replaced.add(lost)
        while not (self.folder / lost / "member/wal").exists():
            if lost not in self.running or self.running[lost].poll() is not None:
                self.start(lost)  # it exits if the member that it asks has not heard of it yet
            time.sleep(0.2)
        wait_for(f"{lost} to join", lambda: not find(is_new=True))
