"""What network.bats plays against allotd: `network_scenes.py NAME`. A scene fails by raising."""

import json
import random
import socket
import subprocess
import sys
import time
from urllib.parse import quote

import cedar
from scenes import CAPABILITY, DRAIN, INVALIDATE_SLOT, POOL, PORT, QUERY_CLAIMS, QUERY_SLOTS, UPDATE_SLOT
from scenes import allot, configure, eventually, logs, names, query, refused, slot, tell, token

QUERY_COLLECTORS, REGISTER, REQUEST, REVERSE_CONNECT, ALIVE, INVALIDATE_KEY = 20, 67, 68, 69, 441, 60014


def own_ad():
    allot("reconfig")  # which publishes it
    return query(QUERY_COLLECTORS)[0]


def listen(host="127.0.0.1"):
    listener = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.settimeout(cedar.PATIENCE)
    return listener, listener.getsockname()[1]


def begin_drain(address):
    tell(UPDATE_SLOT, slot(MyAddress=address, _condor_PrivRemoteAdminCapability=CAPABILITY))
    return subprocess.Popen(["allot", "drain", "wn1"], stderr=subprocess.PIPE, text=True)


def obey_drain(drain, sock):
    """Returns the name behind the shared port that was asked for."""
    wire, command = cedar.accept(sock, CAPABILITY)
    wire.receive()
    wire.send({"Result": True})
    assert command == DRAIN and drain.wait() == 0
    return wire.endpoint


def drain_reaches(address, listener):
    drain = begin_drain(address)
    return obey_drain(drain, listener.accept()[0])


def drain_failure(address):
    return begin_drain(address).communicate()[1]


def routes():
    listener, port = listen()
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    dead = f"127.0.0.1:{closed.getsockname()[1]}"
    listed = f"{dead.replace(':', '-')}+junk+127.0.0.1-{port}"
    assert drain_reaches(f"<{dead}?addrs={listed}&sock=a>", listener) == "a"
    private = quote(f"<127.0.0.1:{port}?sock=inner>", safe=":")
    assert drain_reaches(f"<{dead}?CCBID={dead}#1&PrivAddr={private}&PrivNet=lab&sock=a>", listener) == "inner"
    assert drain_reaches(f"<127.0.0.1:{port}?CCBID={dead}#1&PrivNet=lab&sock=a>", listener) == "a"
    assert f"cannot connect to {dead}" in drain_failure(f"<{dead}?PrivAddr={private}&PrivNet=other>")
    assert f"through the broker {dead}" in drain_failure(f"<127.0.0.1:{port}?CCBID={dead}#1&PrivNet=other>")
    assert "longer than" in drain_failure(f"<{dead}?CCBID={3000 * 'x'}>")


def own_addresses():
    ipv4, ipv6 = f"127.0.0.1-{PORT}", f"[--1]-{PORT}"
    private = f"PrivAddr=%3c127.0.0.7:{PORT}%3e&PrivNet=a%20lab"
    assert own_ad()["MyAddress"].startswith(f"<127.0.0.1:{PORT}?{private}&addrs={ipv4}+{ipv6}&")
    assert "Priv" not in Target().contact
    for host in "::1", "127.0.0.7":
        socket.create_connection((host, PORT)).close()
    assert socket.socket().connect_ex(("127.0.0.8", PORT)) != 0

    (old, old_port), (new, new_port) = listen(), listen("::1")
    both = f"<127.0.0.1:{old_port}?addrs=127.0.0.1-{old_port}+[--1]-{new_port}&sock=a>"
    drain_reaches(both, old)
    configure("PREFER_IPV4 = false")
    drain_reaches(both, new)
    assert own_ad()["MyAddress"].startswith(f"<[::1]:{PORT}?{private}&addrs={ipv6}+{ipv4}&")
    configure("ADVERTISE_IPV4_FIRST = true", "PREFER_OUTBOUND_IPV4 = true")
    drain_reaches(both, old)
    assert own_ad()["MyAddress"].startswith("<127.0.0.1:")
    configure("ENABLE_IPV4 = false", "PRIVATE_NETWORK_INTERFACE =")
    drain_reaches(both, new)
    assert own_ad()["MyAddress"].startswith(f"<[::1]:{PORT}?addrs={ipv6}&")
    assert "allow none of its addresses" in drain_failure(f"<127.0.0.1:{old_port}>")


def bound_to_all_of_ipv4():
    socket.create_connection(("127.0.0.8", PORT)).close()
    assert socket.socket(socket.AF_INET6).connect_ex(("::1", PORT)) != 0
    assert f"addrs=127.0.0.1-{PORT}&" in own_ad()["MyAddress"]


class Target:
    def __init__(self, contact=None, cookie=None, source="127.0.0.1", scope="condor:/ADVERTISE_STARTD"):
        self.wire = cedar.connect(PORT, REGISTER, token(scope=scope), source)
        self.wire.send({"Command": REGISTER, **({"CCBID": contact, "ClaimId": cookie} if contact else {})})
        reply = self.wire.receive().ad()
        self.contact, self.cookie = reply["CCBID"], reply["ClaimId"]
        self.id = self.contact.split("#")[1]

    def hear(self):
        return self.wire.receive().ad()

    def answer(self, relayed, **result):
        self.wire.send({"RequestID": relayed["RequestID"], "ClaimId": relayed["ClaimId"], **result})

    def beats(self):
        self.wire.send({"Command": ALIVE})
        return self.hear() == {"Command": ALIVE}


def call(target_id, **more):
    wire = cedar.connect(PORT, REQUEST)
    wire.send({"CCBID": target_id, "ClaimId": "secret", "MyAddress": "<127.0.0.1:1>", "Name": "me", **more})
    return wire


def complaint(wire):
    reply = wire.receive().ad()
    wire.await_hangup()
    assert reply["Result"] is False
    return reply["ErrorString"]


def relaying():
    assert refused(lambda: Target(scope="condor:/WRITE"))
    others = [Target(scope=f"condor:/{level}") for level in ("DAEMON", "ADVERTISE_SCHEDD", "ADVERTISE_MASTER")]
    target = Target()
    assert "is connected" in complaint(call("1"))
    for bad in {"ClaimId": ""}, {"MyAddress": 7}, {"MyAddress": "<[>"}, {"ClaimId": 5000 * "x"}:
        assert "malformed" in complaint(call(target.id, **bad))
    assert target.beats()

    first = call(target.id)
    one = target.hear()
    assert one == {"Command": REQUEST, "MyAddress": "<127.0.0.1:1>", "ClaimId": "secret", "Name": "me",
                   "RequestID": one["RequestID"]}
    second = call(target.id, ClaimId="other")
    target.answer(target.hear(), Result=False, ErrorString="no route")
    assert complaint(second) == "no route"
    target.answer(one, Result=True)
    assert first.receive().ad()["Result"] is True
    target.answer(one, Result=True)
    assert target.beats()

    waiting = call(target.id)
    target.answer(target.hear() | {"ClaimId": "wrong"}, Result=True)
    assert "has left" in complaint(waiting)
    counts = [own_ad()[f"CCB{name}"] for name in ("EndpointsConnected", "EndpointsRegistered", "Requests",
                                                  "RequestsSucceeded", "RequestsFailed", "RequestsNotFound")]
    assert counts == [3, 4, 8, 1, 6, 1], counts

    configure("DENY_ADVERTISE_MASTER = *")
    others[2].wire.await_hangup()
    assert others[1].beats()
    configure("ENABLE_CCB_SERVER = false")
    others[1].wire.await_hangup()
    assert refused(Target) and "ENABLE_CCB_SERVER" in complaint(call(target.id))


def reconnecting():
    assert Target("old:9618#17", "123456").id == "17"
    first = Target()
    assert Target(first.contact, "guess").id != first.id
    assert Target(first.contact, first.cookie, "127.0.0.2").id != first.id
    assert first.beats()
    assert Target(first.contact, first.cookie).id == first.id
    first.wire.await_hangup()
    configure("CCB_RECONNECT_ALLOWED_FROM_ANY_IP = true")
    assert Target(first.contact, first.cookie, "127.0.0.2").id == first.id
    last = Target()
    (POOL / "targets").write_text(json.dumps([first.contact, first.cookie, last.id]))
    saved = ["sqlite3", POOL / "state/ccb.db", f"SELECT 1 FROM target WHERE id = {last.id}"]
    eventually(lambda: subprocess.run(saved, capture_output=True, check=False).stdout)


def reconnecting_after_a_restart():
    contact, cookie, last_id = json.loads((POOL / "targets").read_text())
    kept = Target(contact, cookie)
    assert kept.contact == contact and Target("old:9618#18", "777").id == "18"
    assert int(Target().id) > int(last_id)
    configure("CCB_SWEEP_INTERVAL = 1")
    eventually(lambda: time.sleep(0.3) or own_ad()["CCBEndpointsRegistered"] == 1)
    assert Target("old:9618#17", "123456").id != "17" and Target(contact, cookie).id == kept.id


def dial_back(request):
    wire = cedar.dial(PORT)
    wire.send(REVERSE_CONNECT, {"ClaimId": request["ClaimId"]})
    return wire


def calling():
    target = Target()
    gone = target.contact.replace(target.id, "1")
    drain = begin_drain(f"<127.0.0.1:1?CCBID={quote(f'{gone} {target.contact} junk')}&sock=a>")
    relayed = target.hear()
    assert f":{PORT}?" in relayed["MyAddress"]
    dial_back({"ClaimId": "unasked"}).await_hangup()
    logs("that nobody waits for")
    target.answer(relayed, Result=True)
    assert obey_drain(drain, dial_back(relayed).sock) == "a"
    dial_back(relayed).await_hangup()

    broker, port = listen()
    for result in True, False:
        drain = begin_drain(f"<127.0.0.1:1?CCBID=127.0.0.1:{port}%3fsock%3dcollector7#5&sock=a>")
        wire, command = cedar.accept(broker.accept()[0])
        request = wire.receive().ad()
        assert (command, wire.endpoint, request["CCBID"]) == (REQUEST, "collector7", "5")
        wire.send({"Result": result, "ErrorString": "it is asleep"})
        wire.await_hangup()
        if result:
            obey_drain(drain, dial_back(request).sock)
    assert "it is asleep" in drain.communicate()[1]

    configure("NEGOTIATOR_TIMEOUT = 1")
    assert "timed out" in drain_failure(f"<127.0.0.1:1?CCBID={quote(target.contact)}>")


def send_all(datagrams):
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        for datagram in datagrams:
            sock.sendto(datagram, ("127.0.0.1", PORT))


def send_slot(session, name, **how):
    send_all(cedar.datagrams(session, UPDATE_SLOT, slot(name), **how))


def fragments():
    session = cedar.connect(PORT, UPDATE_SLOT, token())
    text = "".join(map(str, range(600)))
    sent = [cedar.datagrams(session, UPDATE_SLOT, slot(f"slot1@wn{n}", Text=text), {"ClaimId": "c"}, size=500)
            for n in range(6)]
    lost = sent[5].pop(2)
    mixed = [part for parts in sent for part in parts + parts[:1]]
    random.Random(1).shuffle(mixed)
    send_all(mixed)
    eventually(lambda: [ad["Text"] for ad in query()] == 5 * [text])
    assert query(QUERY_CLAIMS, token())[0]["ClaimId"] == "c"
    send_all([lost, *cedar.datagrams(session, INVALIDATE_SLOT, {"Name": "slot1@wn0"})])
    eventually(lambda: names() == [f"slot1@wn{n}" for n in range(1, 6)])
    for datagram, why in [
        (b"", "is not encrypted with a session"),
        (lost[:-1], "length is wrong"),
        (lost[:9] + b"\xff\xff" + lost[11:], "2048 fragments"),
        (b"CRAP\0\2\0\0\xff\xffx", "ends within its session"),
    ]:
        send_all([datagram])
        logs(why)


def udp_socket():
    return subprocess.check_output(["ss", "-Huamn", f"src 127.0.0.1:{PORT}"], text=True)


def datagram_rights():
    session = cedar.connect(PORT, UPDATE_SLOT, token())
    send_slot(cedar.connect(PORT, QUERY_SLOTS), "slot1@stranger")
    logs("who lacks ADVERTISE_STARTD")
    send_all(cedar.datagrams(session, QUERY_SLOTS, {}))
    logs("the command 5 needs TCP")
    key, session.key = session.key, bytes(32)
    send_slot(session, "slot1@keyless")
    logs("not encrypted with Blowfish and its session's key")
    session.key = key

    configure("DENY_ADVERTISE_STARTD = */*.elsewhere.test")
    for name in "slot1@wn1", "slot1@wn2":
        send_slot(session, name)
    eventually(lambda: len(names()) == 2)
    configure(f"DENY_ADVERTISE_STARTD = */{socket.gethostbyaddr('127.0.0.1')[0][:-1]}*")
    send_slot(session, "slot1@denied")
    logs("UPDATE_STARTD_AD is denied to condor@cm")
    configure("DENY_ADVERTISE_STARTD =", "SEC_DAEMON_CRYPTO_METHODS = AES", "COLLECTOR_SOCKET_BUFSIZE = 5000")
    send_slot(session, "slot1@weak")
    logs("leave out BLOWFISH")
    assert names() == ["slot1@wn1", "slot1@wn2"] and "rb10000," in udp_socket()

    listener, port = listen()
    session.sid = "forgotten"
    send_slot(session, "slot1@wn3", return_address=f"<127.0.0.9:{port}?addrs=127.0.0.9-{port}&sock=child>")
    wire = cedar.Wire(listener.accept()[0])
    assert (wire.receive().int(), wire.string()) == (cedar.SHARED_PORT_CONNECT, "child")
    assert (wire.receive().int(), wire.string()) == (INVALIDATE_KEY, "forgotten")
    configure("WANT_UDP_COMMAND_SOCKET = false")
    assert udp_socket() == ""


globals()[sys.argv[1]]()
