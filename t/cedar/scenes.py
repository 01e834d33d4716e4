"""What scripted.bats plays against allotd: `scenes.py NAME`. A scene fails by raising."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import cedar
from cedar import Expr, Refused

UPDATE_SLOT, UPDATE_SCHEDD, QUERY_SLOTS, QUERY_SCHEDDS, QUERY_CLAIMS = 0, 1, 5, 6, 10
UPDATE_SUBMITTER, INVALIDATE_SLOT, QUERY_NEGOTIATORS, QUERY_MANY, UPDATE_OTHER = 11, 13, 50, 53, 58
NEGOTIATE, NO_MORE_JOBS, JOB_INFO, END_NEGOTIATE, MATCH, REJECT, LIST = 416, 418, 419, 425, 472, 476, 518
UPDATE_MASTER, UPDATE_SLOT_WITH_ACK, NOP_WRITE, FETCH_TOKEN = 2, 60, 60021, 60046
QUERY_SUBMITTERS, INVALIDATE_SUBMITTER, UPDATE_GRID, QUERY_GRID, INVALIDATE_GRID = 12, 18, 70, 71, 72
QUERY_ACCOUNTS, GET_PRIORITY, GET_RESLIST, DRAIN, QUERY_JOBS, RECONFIG, NOP = 78, 451, 463, 512, 516, 60004, 60011

POOL, PORT = Path(os.environ["POOL"]), int(os.environ["POOL_PORT"])
CAPABILITY = '<127.0.0.1:1>#1#2#[CryptoMethods="BLOWFISH";]' + 32 * "ab"


def token(**claims):
    return cedar.make_token(Path(os.environ["POOL_KEY"]).read_bytes(), **claims)


def allot(*words):
    return subprocess.run(["allot", *words], capture_output=True, text=True, check=True).stdout


def configure(*lines):
    with open(POOL / "conf.d/50-test.conf", "a") as config:
        print(*lines, sep="\n", file=config)
    allot("reconfig")


def eventually(condition):
    deadline = time.monotonic() + cedar.PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "never came true"
        time.sleep(0.02)


def logs(text):
    eventually(lambda: text in (POOL / "allotd.log").read_text())


def refused(action, *arguments):
    try:
        action(*arguments)
    except Refused:
        return True
    return False


def slot(name="slot1@wn1", **more):
    machine = name.split("@")[1]
    sizes = {"Cpus": 4, "TotalSlotCpus": 4, "Memory": 4096, "Disk": 10**6}
    states = {"State": "Unclaimed", "Activity": "Idle", "PartitionableSlot": True}
    rules = {"Requirements": True, "SlotWeight": Expr("Cpus"), "NumDynamicSlots": 0}
    return {"MyType": "Machine", "Name": name, "Machine": machine, **sizes, **states, **rules, **more}


def tell(command, *payload, identity=None):
    """Returns when allotd has acted on it."""
    wire = cedar.connect(PORT, command, identity or token())
    wire.send(*payload)
    wire.send(NOP)
    wire.await_hangup()
    return wire


def query(command=QUERY_SLOTS, identity=None, port=PORT, **terms):
    wire = cedar.connect(port, command, identity)
    wire.send(terms)
    wire.receive()
    return [wire.ad() for _ in iter(wire.int, 0)]


def names(**how):
    return sorted(ad["Name"] for ad in query(**how))


class Daemon:
    """Listens on loopback, and calls `serve` for each connection, on a thread of its own."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"<127.0.0.1:{self.listener.getsockname()[1]}?noUDP&sock=scripted>"
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        while True:
            sock = self.listener.accept()[0]
            threading.Thread(target=self.greet, args=[sock], daemon=True).start()

    def greet(self, sock):
        try:
            wire, command = cedar.accept(sock, CAPABILITY)
            assert wire.endpoint == "scripted"
            self.serve(wire, command)
        except Refused:
            pass


class Schedd(Daemon):
    """Has some clusters of alike jobs for each submitter, and notes what it is told."""

    def __init__(self, name="ap1"):
        super().__init__()
        self.name, self.jobs, self.matches, self.reasons, self.lists = name, {}, [], {}, 0
        self.stale = set()

    def submit(self, submitter, count, clusters=1, **more):
        for _ in range(clusters):
            cluster = sum(map(len, self.jobs.values())) + 1
            job = {"ClusterId": cluster, "ProcId": 0, "AutoClusterId": cluster, "Requirements": True}
            job |= {"RequestCpus": 1, "RequestMemory": 1, "RequestDisk": 1, **more}
            self.jobs.setdefault(submitter, []).append(job | {"_condor_RESOURCE_COUNT": count})

    def advertise(self, **more):
        wire = cedar.connect(PORT, UPDATE_SUBMITTER, token())
        for number, submitter in enumerate(self.jobs):
            ad = {"Name": submitter, "ScheddName": self.name, "ScheddIpAddr": self.address}
            ad |= {"IdleJobs": 1, "SubmitterTag": "", "Capability": CAPABILITY, **more}
            wire.send(*[UPDATE_SUBMITTER][:number], ad)

    def serve(self, wire, command):
        wire.receive()
        if command == QUERY_JOBS:
            self.answer_query(wire, wire.ad()["Requirements"])
        while command == NEGOTIATE:
            opening = wire.ad()
            if opening["Owner"] in self.stale:
                wire.sock.close()
                return
            self.round(wire, opening)
            command = wire.receive().int()

    def answer_query(self, wire, requirements):
        cluster, proc = map(int, re.findall(r"\d+", requirements))
        for submitter, jobs in self.jobs.items():
            for job in jobs:
                if job["ClusterId"] == cluster and proc < job["_condor_RESOURCE_COUNT"]:
                    wire.send(job | {"ProcId": proc, "JobStatus": 1, "Owner": submitter.split("@")[0]})
        wire.send({"Owner": 0})

    def send_list(self, wire, unlisted, wanted):
        self.lists += 1
        most = wire.int()
        listed, unlisted[:] = unlisted[:most], unlisted[most:]
        always = "ClusterId ProcId AutoClusterId Requirements _condor_RESOURCE_COUNT".split()
        for job in listed:
            wire.send(JOB_INFO, {name: job[name] for name in job if name in always + wanted})
        if len(listed) < most:
            wire.send(NO_MORE_JOBS)
        return listed

    def round(self, wire, opening):
        submitter = opening["Owner"]
        unlisted = [job for job in self.jobs[submitter] if job["_condor_RESOURCE_COUNT"] > 0]
        while (word := wire.receive().int()) != END_NEGOTIATE:
            if word == LIST:
                if not self.send_list(wire, unlisted, opening["AutoClusterAttrs"].split(",")):
                    return
            elif word == MATCH:
                claim, ad = wire.string(), wire.ad()
                for job in self.jobs[submitter]:
                    job["_condor_RESOURCE_COUNT"] -= job["ClusterId"] == ad["_condor_RESOURCE_CLUSTER"]
                self.matches.append((submitter, claim, ad))
            else:
                assert word == REJECT
                reason, _, job, _ = wire.string().split("|")
                self.reasons[job] = reason

    def await_matches(self, count):
        eventually(lambda: len(self.matches) >= count)
        return sorted((submitter, claim) for submitter, claim, _ in self.matches)


def going_to_sleep():
    wire = cedar.connect(PORT, UPDATE_SLOT_WITH_ACK, token())
    wire.send(slot(State="Owner", LoadAvg=3))
    assert wire.receive().int() == 1
    assert allot("status", "-af", "Offline", "State", "LoadAvg", "ClassAdLifetime").split() == "true Unclaimed 0.0 5000".split()
    tell(UPDATE_SLOT, slot())
    assert allot("status", "-af", "Offline") == "undefined\n"


def removed_attributes():
    schedd = Schedd()
    start = Expr("TARGET.Colour =?= 1 && TARGET.Slot7_Size =?= undefined && TARGET.Noise =?= undefined")
    tell(UPDATE_SLOT, slot(MyAddress="<127.0.0.1:1>", Requirements=start), {"ClaimId": "<127.0.0.1:1>#1#1#x"})
    schedd.submit("ann@pool.test", 1, Colour=1, Slot7_Size=1, Noise=1)
    schedd.advertise()
    eventually(lambda: "1.0" in schedd.reasons)
    assert not schedd.matches
    configure("REMOVE_SIGNIFICANT_ATTRIBUTES = noise")
    schedd.await_matches(1)


def skipped_submitter():
    schedd = Schedd()
    tell(UPDATE_SLOT, slot(MyAddress="<127.0.0.1:1>"), {"ClaimId": "<127.0.0.1:1>#1#1#x"})
    schedd.submit("ann@pool.test", 1)
    schedd.advertise(SkipMatchmaking=True)
    eventually(lambda: "SkipMatchmaking" in schedd.reasons.get("1.0", ""))
    schedd.advertise()
    schedd.await_matches(1)


def bad_tokens():
    for identity, complaint in [
        (cedar.make_token(b"another key"), "was not signed with this pool's key"),
        (token(exp=int(time.time()) - 1), "has expired"),
        (token(scope="condor:/READ condor:/ADVERTISE_MASTER"), "who lacks ADVERTISE_STARTD"),
        (token(jti="stolen"), "is revoked"),
        (token(sub="bob@cm"), "is denied to bob@cm"),
        (("condor@cm", *token(sub="bob@cm")[1:]), "not the subject of its token"),
        (None, "UPDATE_STARTD_AD needs authentication"),
    ]:
        assert refused(cedar.connect, PORT, UPDATE_SLOT, identity)
        logs(complaint)


def old_password():
    """These clients state no version, and so count as older than 23.9."""
    key_file = Path(os.environ["POOL_KEY"])
    daemon = cedar.make_password(key_file.read_bytes(), "condor_pool@elsewhere")
    wire = tell(UPDATE_SLOT, slot(), identity=daemon)
    assert query()[0]["AuthenticatedIdentity"] == "condor_pool@pool.test"
    assert refused(cedar.connect, PORT, UPDATE_SLOT, ("root@pool.test", *daemon[1:]))
    key_file.write_text("a new password")
    allot("reconfig")
    assert refused(cedar.resume, PORT, UPDATE_SLOT, wire.sid, wire.key)


def fetch_after_revocation():
    wire = cedar.connect(PORT, FETCH_TOKEN, token(jti="stolen"))
    wire.send({})
    assert wire.receive().ad()["Token"].startswith("eyJ")
    configure('SEC_TOKEN_REVOCATION_EXPR = jti == "stolen"')
    wire = cedar.resume(PORT, FETCH_TOKEN, wire.sid, wire.key)
    wire.send({})
    assert "Token" not in wire.receive().ad()


def rights_on_a_kept_connection():
    startd = token(scope="condor:/ADVERTISE_STARTD")
    wire = cedar.connect(PORT, UPDATE_SLOT, startd)
    wire.send(slot(MyType="Negotiator", AuthenticatedIdentity="root@cm"))
    wire.send(UPDATE_SLOT, slot("slot1@wn3", Cpus=0))
    wire.send(UPDATE_SLOT, slot("slot1@wn4"))
    wire.send(UPDATE_SCHEDD, {"Name": "ap1"})
    wire.await_hangup()
    assert names() == ["slot1@wn1", "slot1@wn4"] and names(command=QUERY_SCHEDDS) == []
    assert {ad["AuthenticatedIdentity"] for ad in query()} == {"condor@cm"}
    logs("does not meet COLLECTOR_REQUIREMENTS")
    tell(UPDATE_OTHER, {"MyType": "Negotiator", "Name": "n"}, identity=token(scope="condor:/DAEMON"))
    logs("UPDATE_NEGOTIATOR_AD is denied")
    own = query(QUERY_NEGOTIATORS)[0]
    tell(UPDATE_OTHER, {"MyType": "Negotiator", "Name": own["Name"]})
    logs("belongs to allotd@manager")
    assert own["MyAddress"].startswith(f"<127.0.0.2:{PORT}?")


def short_lived_token():
    expiry = int(time.time()) + 4
    minted = token(sub="condor_pool@cm", exp=expiry)
    wire = cedar.connect(PORT, UPDATE_SLOT, minted)
    wire.send(slot())
    eventually(lambda: time.time() > expiry + 1)
    allot("reconfig")
    wire.send(UPDATE_SLOT, slot("slot1@wn2"))
    cedar.resume(PORT, UPDATE_SLOT, wire.sid, wire.key).send(slot("slot1@wn3"))
    eventually(lambda: len(names()) == 3)
    assert refused(cedar.connect, PORT, UPDATE_SLOT, minted)


def keys():
    for name in "group_ATLAS.prod@x", "group_atlas.prod@x":
        tell(UPDATE_SUBMITTER, {"Name": name, "ScheddName": "ap1"})
    for owner in "ann", "bob":
        tell(UPDATE_GRID, {"Name": "ce", "HashName": "ce", "Owner": owner, "ScheddName": "ap1"})
    assert len(query(QUERY_SUBMITTERS)) == len(query(QUERY_GRID)) == 2
    for _ in range(2):
        tell(INVALIDATE_SUBMITTER, {"Name": "group_atlas.prod@x", "ScheddName": "ap1"})
    tell(INVALIDATE_GRID, {"HashName": "ce", "Owner": "ann", "ScheddName": "ap1"})
    assert names(command=QUERY_SUBMITTERS) == ["group_ATLAS.prod@x"]
    assert [ad["Owner"] for ad in query(QUERY_GRID)] == ["bob"]


def unparsed_attributes():
    private = {"ClaimId": "c1", "ClaimIdList": Expr("hush hush")}
    tell(UPDATE_SLOT, slot(Odd=Expr("1 +"), Last=7), private)
    assert allot("status", "-af", "Odd", "Last") == "error 7\n"
    schedd = Schedd()
    schedd.submit("ann@pool.test", 1, Requirements=Expr("(true"))
    schedd.submit("ann@pool.test", 1)
    schedd.advertise()
    schedd.await_matches(1)
    assert schedd.matches[0][2]["_condor_RESOURCE_CLUSTER"] == 2
    for name in "Odd", "ClaimIdList", "Requirements":
        logs(f"count as error: cannot parse {name}")
    assert "hush" not in (POOL / "allotd.log").read_text()


def huge_expressions():
    hosts = Expr("{" + ", ".join(f"Host{i}" for i in range(50000)) + "}")
    leaver = cedar.connect(PORT, QUERY_SLOTS)
    leaver.send({"Requirements": Expr(f"size({hosts}) > 0")})
    leaver.sock.close()
    wire = cedar.connect(PORT, UPDATE_SLOT, token())
    wire.send(slot(Hosts=hosts, Broken=Expr(hosts + " +")), {})
    wire.send(UPDATE_SLOT, slot("slot1@wn2", Hosts=hosts), {})
    wire.send(UPDATE_SLOT, slot("slot1@wn2"), {})
    wire.send(NOP)
    wire.await_hangup()
    assert names(Requirements=Expr(f"size(Hosts) == size({hosts}) && isError(Broken)")) == ["slot1@wn1"]
    assert names(Requirements=Expr("Hosts is undefined")) == ["slot1@wn2"]
    assert "Cpus" in query(Projection=" ".join(["Name"] * 30001))[0]
    assert "Cpus" not in query(Projection=" ".join(["Name"] * 30000))[0]
    wires = [cedar.connect(PORT, QUERY_SLOTS) for _ in range(20)]
    for i, wire in enumerate(wires):
        wire.send({"Requirements": Expr(f"size({{{i}{',A' * 40000}}}) > 0"), "Projection": "Name"})
    assert all(wire.receive().int() == 1 for wire in wires)


def many_accounts():
    count = 8000
    log = "".join(f"101 Customer.u{i}@x * *\n103 Customer.u{i}@x Priority {i + 1}\n" for i in range(count))
    (POOL / "accounts.log").write_text(log)
    allot("userprio", "-import", POOL / "accounts.log")
    wire = cedar.connect(PORT, GET_PRIORITY, token())
    wire.receive()
    lines, *text = wire.int(), *re.findall(rb"(\w+ = [^\0]*)\0", wire.unread)
    assert len(text) == lines and f'Name{count + 1} = "u{count - 1}@x"'.encode() in b"".join(text)
    assert f"NumSubmittors = {count + 1}".encode() in b"".join(text)
    assert len(allot("userprio", "-allusers", "-af", "Name").split()) >= count
    eventually(lambda: len(names(command=QUERY_ACCOUNTS, Projection="Name")) == count + 1)


def many_claims():
    count = 6000
    wire = cedar.connect(PORT, UPDATE_SLOT, token())
    for i in range(count):
        ad = {"MyType": "Machine", "Name": f"slot{i}@wn", "RemoteUser": "bob@x" if i % 3 else "ann@x"}
        wire.send(*([UPDATE_SLOT] if i else []), ad, {})
    wire.send(NOP)
    wire.await_hangup()
    wire = cedar.connect(PORT, GET_RESLIST, token())
    wire.send("bob@x")
    wire.receive()
    lines, listed = wire.int(), re.findall(rb'Name\d+ = "slot(\d+)@', wire.unread)
    assert lines == 2 * len(listed) and sorted(map(int, listed)) == [i for i in range(count) if i % 3]


def later_updates():
    """Each is read against the slot's last ad, which must leave no trace in it."""
    first = slot(Site="north", Speed=12, Path="a\\b", Old=True)
    second = slot(Site="northeast", Speed=12.5, Path="a\\b", Start=Expr("Speed > 1"))
    for ad in first, slot("slot1@wn2", Site="south"), second, dict(reversed(first.items())), first | {"Speed": -1}:
        tell(UPDATE_SLOT, ad, {"ClaimId": "c1"})
        (stored,) = query(Requirements=Expr(f'Name == "{ad["Name"]}"'))
        assert stored.keys() - ad.keys() == {"AuthenticatedIdentity", "AuthenticationMethod", "LastHeardFrom"}
        assert {name: stored[name] for name in ad} == ad


def replays():
    first = cedar.connect(PORT, UPDATE_SLOT, token())
    first.send(slot("slot1@wn0"))
    first.send(UPDATE_SLOT, slot())
    again = cedar.resume(PORT, UPDATE_SLOT, first.sid, first.key)
    again.send(slot("slot1@wn2"))
    eventually(lambda: len(names()) == 3)
    for name in names():
        tell(INVALIDATE_SLOT, {"Name": name})

    first.sock.sendall(first.sent[-1])
    first.await_hangup()
    recording = cedar.dial(PORT)
    recording.sock.sendall(b"".join(again.sent))
    recording.await_hangup()
    cedar.resume(PORT, UPDATE_SLOT, first.sid, first.key, wants_answer=False).await_hangup()
    assert names() == []
    logs("changed, replayed or sealed with another key")


def resumption_without_the_key():
    session = tell(UPDATE_SLOT, slot())
    thief = cedar.resume(PORT, INVALIDATE_SLOT, session.sid, bytes(32))
    thief.send({"Name": "slot1@wn1"})
    thief.await_hangup()
    assert names() == ["slot1@wn1"]
    assert refused(cedar.resume, PORT, RECONFIG, session.sid, bytes(32))
    cedar.resume(PORT, RECONFIG, session.sid, bytes(32), wants_answer=False).await_hangup()
    assert refused(cedar.resume, PORT, UPDATE_SLOT, "no such id", bytes(32))
    assert "reconfigured" not in (POOL / "allotd.log").read_text()


def sessions_begin():
    wire = tell(UPDATE_SLOT, slot())
    (POOL / "session").write_text(f"{wire.sid} {wire.key.hex()}")
    eventually(lambda: wire.sid.encode() in (POOL / "state/sessions.db-wal").read_bytes())


def session_of_version_1():
    wire = cedar.resume(PORT, UPDATE_SLOT, "old", bytes(range(32)))
    wire.send(slot())
    eventually(lambda: [ad["AuthenticatedIdentity"] for ad in query()] == ["condor@cm"])


def sessions_go_on():
    sid, key = (POOL / "session").read_text().split()
    wire = cedar.resume(PORT, UPDATE_SLOT, sid, bytes.fromhex(key))
    wire.send(slot("slot1@wn2"))
    eventually(lambda: names() == ["slot1@wn2"])
    Path(os.environ["POOL_KEY"]).write_bytes(b"a new key")
    allot("reconfig")
    wire.await_hangup()
    assert refused(cedar.resume, PORT, UPDATE_SLOT, sid, bytes.fromhex(key))


def bounds():
    silent = cedar.dial(PORT)
    silent.sock.sendall(b"\0\0\0")
    for opening, complaint in [
        (b"\0\0\x10\0\0", "longer than the limit"),
        (b"\1\xff\xff\xff\xff", "header is malformed"),
        (b"\1\0\0\0\x10" + (60010 << 64 | 2**62).to_bytes(16, "big"), "ends within an ad"),
        (b"\1\0\0\0\x08" + (55).to_bytes(8, "big"), "does not support HAD"),
    ]:
        wire = cedar.dial(PORT)
        wire.sock.sendall(opening)
        wire.await_hangup()
        logs(complaint)
    silent.await_hangup()
    logs("did not answer in time")


def crowd():
    idlers = [cedar.dial(PORT) for _ in range(300)]
    for idler in idlers:
        try:
            idler.sock.sendall(b"\0")
        except OSError:
            pass  # it has had to make way already
    tell(UPDATE_SLOT, slot())
    assert allot("status", "-af", "Name") == "slot1@wn1\n"


def methods():
    admin = token(sub="root@cm")
    for level, command, identity in [
        ("READ", QUERY_SLOTS, token(scope="condor:/READ")),
        ("WRITE", NOP_WRITE, token(scope="condor:/WRITE")),
        ("ADMINISTRATOR", RECONFIG, admin),
        ("NEGOTIATOR", QUERY_CLAIMS, token()),
        ("DAEMON", UPDATE_OTHER, token()),
        ("ADVERTISE_STARTD", UPDATE_SLOT, token()),
        ("ADVERTISE_SCHEDD", UPDATE_SCHEDD, token()),
        ("ADVERTISE_MASTER", UPDATE_MASTER, token()),
        ("DEFAULT", RECONFIG, admin),
    ]:
        knob = f"SEC_{level}_AUTHENTICATION_METHODS"
        assert not refused(cedar.connect, PORT, command, identity), level
        configure(f"{knob} = FS")
        try:
            cedar.connect(PORT, command, identity)
        except (Refused, AssertionError):
            configure(f"{knob} = TOKEN" if level == "READ" else f"{knob} =")
        else:
            raise AssertionError(f"a token still gives {level}")


def two_schedds():
    tell(UPDATE_SLOT, slot(Requirements=False), {"ClaimId": "c"})
    for name, submitter in ("ap1", "ann@pool.test"), ("ap2", "bob@pool.test"):
        schedd = Schedd(name)
        schedd.submit(submitter, 3)
        schedd.advertise()
        eventually(lambda: schedd.reasons)
    assert "ap1#1.0 or ap2#1.0" in allot("why", "1.0")
    assert "bob@pool.test" in allot("why", "ap2#1.0")
    assert "ann@pool.test" in allot("why", "ap1#1.2")


def stale_submitter():
    tell(UPDATE_SLOT, slot(), {"ClaimId": "c0", "ClaimIdList": "c1 c2 c3 c4"})
    schedd = Schedd()
    for name in "old", "ann", "gone", "bob":
        schedd.submit(f"{name}@pool.test", 1)
    schedd.stale = {"old@pool.test", "gone@pool.test"}
    schedd.advertise()
    assert [name for name, _ in schedd.await_matches(2)] == ["ann@pool.test", "bob@pool.test"]
    logs("passing over gone@pool.test at the schedd ap1")
    schedd.stale = set()
    schedd.advertise()
    schedd.await_matches(4)
    assert "cannot negotiate" not in (POOL / "allotd.log").read_text()


def with_children(submitter, times, **more):
    """A 4-core slot with a 1-core dynamic slot that was made at each of these times."""

    def listed(values):
        return Expr("{ %s }" % ", ".join(map(cedar.literal, values)))

    count = len(times)
    names = listed(f"slot1_{number + 1}@wn1" for number in range(count))
    rollup = {"ChildCpus": listed([1] * count), "ChildState": listed(["Claimed"] * count)}
    rollup |= {"ChildRemoteUser": listed([submitter] * count), "ChildEnteredCurrentState": listed(times)}
    return slot(Cpus=4 - count, NumDynamicSlots=count, ChildName=names, **rollup, **more)


def is_fenced_off(match, **state):
    """As the schedd evaluates the fence in a later ad of the startd."""
    (POOL / "later").write_text("".join(f"{name} = {cedar.literal(value)}\n" for name, value in state.items()))
    return allot("eval", "-my", str(POOL / "later"), match["RestrictToAuthenticatedIdentity"]) == "true\n"


def fence():
    ann, old = "ann@pool.test", [1700000099, 1700000999]
    tell(UPDATE_SLOT, with_children("bob@pool.test", old), {"ClaimId": "c1"})
    schedd = Schedd()
    schedd.submit(ann, 9)
    schedd.advertise()
    schedd.await_matches(1)
    match = schedd.matches[0][2]
    assert not is_fenced_off(match, **with_children(ann, [*old, 1700001000]))
    assert not is_fenced_off(match, DynamicSlot=True)
    # The old jobs have ended meanwhile, which makes the budget of two no larger.
    assert is_fenced_off(match, **with_children(ann, [1700001000, 1700001001]))


def slow_chain():
    ann, bob = "ann@pool.test", "bob@pool.test"
    allot("userprio", "-setceiling", ann, "3")
    allot("pause")
    tell(UPDATE_SLOT, with_children("", []), {"ClaimId": "c1"})
    schedd = Schedd()
    schedd.submit(ann, 9)
    schedd.submit(bob, 1)
    schedd.advertise()
    eventually(lambda: len(schedd.reasons) == 2)
    allot("resume")
    schedd.await_matches(1)
    # The schedd rests after one job of its three, for so long that its id for the rest goes to bob.
    tell(UPDATE_SLOT, with_children(ann, [1700000000]), {"ClaimId": "c2"})
    schedd.await_matches(2)
    schedd.submit(bob, 1)
    schedd.advertise()
    tell(UPDATE_SLOT, with_children(ann, [1700000000] * 3), {"ClaimId": "c4"})
    assert schedd.await_matches(3) == [(ann, "c1"), (bob, "c2"), (bob, "c4")]
    assert "in use 3" in allot("why", "1.3") and "fence" not in allot("why", "1.3")


def disobedient_schedd():
    allot("userprio", "-setceiling", "ann@pool.test", "2")
    tell(UPDATE_SLOT, with_children("", []), {"ClaimId": "c1"})
    schedd = Schedd()
    schedd.submit("ann@pool.test", 9)
    schedd.advertise()
    schedd.await_matches(1)
    assert "fence" not in allot("why", "1.3")
    tell(UPDATE_SLOT, with_children("ann@pool.test", [1700000000] * 3), {"ClaimId": "c2"})
    logs("the schedd ap1 does not obey the fence")
    answer = allot("why", "1.3")
    assert "Not obeying the fence in its matches: ap1" in answer and "in use 3" in answer, answer
    assert len(schedd.matches) == 1

    # This startd takes no commands either, so from now on a fence bounds the reuse of its claims.
    logs("cannot set CLAIM_WORKLIFE on the startd of slot1@wn1")
    allot("userprio", "-setceiling", "ann@pool.test", "4")
    schedd.await_matches(2)
    assert "time() >" in schedd.matches[1][2]["RestrictToAuthenticatedIdentity"]


def secrets():
    tell(UPDATE_SLOT, slot(_condor_PrivRemoteAdminCapability="hush"), {"ClaimId": "mum"})
    admin = token(sub="root@cm")
    for identity in None, token(sub="bob@cm"):
        assert "hush" not in str(query(identity=identity, SendPrivateAttributes=True))
    assert "hush" not in str(query(identity=admin))
    shown = str(query(identity=admin, SendPrivateAttributes=True))
    assert "hush" in shown and "mum" not in shown
    assert query(Requirements=Expr('ClaimId == "mum"')) == []
    assert refused(query, QUERY_CLAIMS, admin)
    assert refused(lambda: query(QUERY_MANY, admin, TargetType="MachinePrivate"))
    assert query(QUERY_CLAIMS, token())[0]["ClaimId"] == "mum"
    assert query(QUERY_MANY, TargetType="Machine,Negotiator", Projection="MyType",
                 MachineProjection="SlotWeight") == [
        {"Cpus": 4, "SlotWeight": "Cpus"},
        {"MyType": "Negotiator"},
    ]


def claim_id_lists():
    tell(UPDATE_SLOT, slot(), {"ClaimId": "c0", "ClaimIdList": "c1 c2 c3 c4"})
    stuck = Schedd("ap0")
    stuck.serve = lambda wire, command: time.sleep(cedar.PATIENCE)
    stuck.submit("atlas.al@pool.test", 5)
    stuck.advertise()
    schedd = Schedd()
    schedd.submit("atlas.ann@pool.test", 5, ConcurrencyLimits="db")
    schedd.submit("cms.cy@pool.test", 5)
    schedd.submit("cms.cy@pool.test", 1, clusters=600, RequestCpus=64)
    schedd.advertise()
    submitters, claims = zip(*schedd.await_matches(4))
    assert submitters == 3 * ("atlas.ann@pool.test",) + ("cms.cy@pool.test",)
    assert sorted(claims) == ["c1", "c2", "c3", "c4"]
    ad = min(schedd.matches, key=lambda match: match[0])[2]
    assert (ad["RemoteGroup"], ad["MatchedConcurrencyLimits"]) == ("atlas", "db")
    assert ad["NegotiatorMatchExprSite"] == "north" and "ClaimId" not in ad
    schedd.advertise()
    eventually(lambda: len(schedd.reasons) == 602)
    assert "quota of atlas" in schedd.reasons["1.0"], schedd.reasons["1.0"]
    assert len(schedd.matches) == 4


def slow_reader():
    """More matches than any socket holds, and a fetch that falls due among them."""
    count, may_read = 160, threading.Event()
    claims = [f"c{number}" for number in range(count)]
    tell(UPDATE_SLOT, slot(Cpus=count, TotalSlotCpus=count, Bulk=100_000 * "x"), {"ClaimIdList": " ".join(claims)})
    schedd = Schedd()
    take_round = schedd.round

    def wait_then_take(wire, opening):
        assert schedd.lists < 2 or may_read.wait(cedar.PATIENCE)
        take_round(wire, opening)

    schedd.round = wait_then_take
    schedd.submit("ann@pool.test", count // 2)
    schedd.submit("bob@pool.test", count // 2)
    schedd.submit("bob@pool.test", 1, RequestMemory=10**6)
    schedd.advertise()
    logs("matched job")
    schedd.advertise()
    may_read.set()
    assert sorted(claim for _, claim in schedd.await_matches(count)) == sorted(claims)
    eventually(lambda: "3.0" in schedd.reasons and schedd.lists > 2)
    assert len(schedd.matches) == count


def pool_without_slots():
    schedd = Schedd()
    schedd.submit("ann@pool.test", 1)
    schedd.advertise()
    eventually(lambda: "1.0" in schedd.reasons)


def dedicated_scheduler():
    name = "DedicatedScheduler@ap1"
    tell(UPDATE_SLOT, slot(), {"ClaimId": "c1"})
    schedd = Schedd()
    schedd.submit(name, 1, clusters=3, ClusterId=1)
    own = {"Name": name, "ScheddName": "ap1", "ScheddIpAddr": schedd.address, "Capability": CAPABILITY}
    tell(UPDATE_SUBMITTER, own | {"IdleJobs": 3})
    schedd.await_matches(1)
    assert "RestrictToAuthenticatedIdentity" not in schedd.matches[0][2]
    # It has taken leftovers, under its user's name, so the next claim id is not for it.
    tell(UPDATE_SUBMITTER, own | {"IdleJobs": 0})
    tell(UPDATE_SLOT, with_children("ann@pool.test", [1700000000] * 3), {"ClaimId": "c4"})
    other = Schedd("ap2")
    other.submit("bob@pool.test", 1)
    other.advertise()
    assert other.await_matches(1) == [("bob@pool.test", "c4")] and len(schedd.matches) == 1


def packing():
    tell(UPDATE_SLOT, slot(), {"ClaimId": "c1"})
    schedd = Schedd()
    schedd.submit("ann@pool.test", 3)
    schedd.advertise()
    assert schedd.await_matches(1) == [("ann@pool.test", "c1")]
    # The schedd has put a second job in the leftovers, so one more needs a match.
    schedd.jobs["ann@pool.test"][0]["_condor_RESOURCE_COUNT"] -= 1
    tell(UPDATE_SLOT, slot(Cpus=2, NumDynamicSlots=2), {"ClaimId": "c2"})
    assert schedd.await_matches(2)[1] == ("ann@pool.test", "c2")
    tell(UPDATE_SLOT, slot(Cpus=1, NumDynamicSlots=3), {"ClaimId": "c3"})
    schedd.submit("bob@pool.test", 1)
    schedd.submit("cy@pool.test", 1, RequestCpus=2, Shoe=9)
    schedd.advertise()
    eventually(lambda: "cy@pool.test" in allot("status", "-submitters", "-af", "Name"))
    # A slot that reads a new attribute has the schedd asked again at once.
    tell(UPDATE_SLOT, slot("slot1@wn2", Requirements=Expr("TARGET.Shoe == 9")), {"ClaimId": "c4"})
    assert schedd.await_matches(4)[2:] == [("bob@pool.test", "c3"), ("cy@pool.test", "c4")]


def preemption():
    children = [f"slot1_{number}@wn1" for number in (1, 2)]
    for child in children:
        busy = {"State": "Claimed", "Activity": "Busy", "RemoteUser": "low@pool.test", "Cpus": 2}
        tell(UPDATE_SLOT, slot(child, PartitionableSlot=False, DynamicSlot=True, Rank=0, CurrentRank=0, **busy))
    listed = Expr('{ "%s", "%s" }' % (children[1], children[0]))
    ids = {"ClaimId": "p", "ChildClaimIds": Expr('{ "second", "first" }')}
    tell(UPDATE_SLOT, slot(Cpus=0, NumDynamicSlots=2, ChildName=listed), ids)
    allot("userprio", "-setfactor", "low@pool.test", "1000000")
    schedd = Schedd()
    schedd.submit("high@pool.test", 1, RequestCpus=3, Requirements=Expr("TARGET.Cpus >= 3"))
    schedd.advertise()
    assert schedd.await_matches(1)[0][1] in ("p first second ", "p second first ")
    assert schedd.matches[0][2]["Cpus"] == 4


def other_protocols():
    (POOL / "node").write_text("".join(f"{k} = {cedar.literal(v)}\n" for k, v in slot(AllotVersion="1").items()))
    allot("advertise", str(POOL / "node"))
    schedd = Schedd()
    schedd.submit("ann@pool.test", 1)
    schedd.advertise()
    eventually(lambda: schedd.reasons)
    assert "protocol" in schedd.reasons["1.0"] and "protocol" in allot("why", "1.0")
    # It is not asked again before its time, whatever it says.
    schedd.advertise()
    tell(UPDATE_SLOT, slot("slot1@wn2"), {"ClaimId": "c1"})
    schedd.await_matches(1)
    assert schedd.lists == 1


def node_beside_a_startd():
    tell(UPDATE_SLOT, slot("slot9@wn1", AllotVersion="1"), {"ClaimId": "c1"})
    own = "".join(f"{name} = {cedar.literal(value)}\n" for name, value in slot().items())
    stranger = Path(__file__).parent.parent / "allotd/stranger.py"
    subprocess.run([stranger, os.environ["NODE_CERT"], "call", "update", "Complete = true", own], check=True)
    eventually(lambda: names(Requirements=Expr("Disconnected")) == ["slot1@wn1"])
    tell(UPDATE_SLOT, slot("SLOT1@wn1"))
    logs("belongs to wn1@node")
    schedd = Schedd()
    schedd.submit("ann@pool.test", 1)
    schedd.advertise()
    assert schedd.await_matches(1)[0][1].startswith("c1")


def draining():
    requests = []

    class Startd(Daemon):
        def serve(self, wire, command):
            requests.append((command, wire.receive().ad()))
            wire.send({"Result": len(requests) == 1, "ErrorString": "already draining"})

    address = Startd().address
    tell(UPDATE_SLOT, slot(MyAddress=address, _condor_PrivRemoteAdminCapability=CAPABILITY))
    allot("drain", "-fast", "-resume-on-completion", "wn1")
    command, request = requests[0]
    assert (command, request["HowFast"], request["ResumeOnCompletion"]) == (DRAIN, 20, 1)
    second = subprocess.run(["allot", "drain", "wn1"], capture_output=True, text=True, check=False)
    assert second.returncode == 1 and "already draining" in second.stderr


def forwarding():
    view = int(os.environ["VIEW_PORT"])
    tell(UPDATE_SLOT, slot(), {"ClaimId": "mum"})
    configure(f"CONDOR_VIEW_HOST = localhost:{view}, 127.0.0.1:{PORT}")
    eventually(lambda: names(port=view) == ["slot1@wn1"])
    assert query(QUERY_CLAIMS, token(), view)[0]["ClaimId"] == "mum"
    logs("leads back to this collector")
    tell(UPDATE_SCHEDD, {"Name": "ap1"})
    tell(UPDATE_SLOT, slot("slot1@wn2"))
    tell(INVALIDATE_SLOT, {"Name": "slot1@wn1"})
    eventually(lambda: names(port=view) == ["slot1@wn2"])
    assert names(port=view, command=QUERY_SCHEDDS) == []
    configure("CONDOR_VIEW_CLASSAD_TYPES = Scheduler")
    eventually(lambda: names(port=view, command=QUERY_SCHEDDS) == ["ap1"])


class LivePool(Daemon):
    """A collector, a negotiator and a schedd at one address. Its slots fill several megabytes."""

    commands = set()
    slots = [slot(f"slot1@wn{n}", Cpus=int(n < 3), Padding=9000 * str(n % 10)) for n in range(300)]
    slots[0]["Odd"] = Expr("1 +")

    def serve(self, wire, command):
        self.commands.add(command)
        if command == GET_PRIORITY:
            wire.send(['Name1 = "ann@pool.test"', "Priority1 = 600.0", "PriorityFactor1 = 20.0"])
            return
        wire.receive()
        if command == QUERY_JOBS:
            for proc in range(5):
                wire.send({"ClusterId": 7, "ProcId": proc, "Owner": "ann", "Requirements": True, "Odd": Expr("(")})
            wire.send({"Owner": 0, "ErrorCode": 0})
            return
        here = {"Name": "cm", "MyAddress": self.address}
        ads = {
            QUERY_SLOTS: self.slots,
            QUERY_SCHEDDS: [here | {"MyType": "Scheduler"}, {"Name": "lost", "MyType": "Scheduler"}],
            QUERY_NEGOTIATORS: [here | {"LastNegotiationCycleMatches0": 2}],
        }[command]
        wire.send(*(part for ad in ads for part in (1, ad)), 0)


def shadow_mode():
    pool = LivePool()
    configure("HTCONDOR_PROTOCOL = false", f"HTCONDOR_SHADOW_POOL = {pool.address}")
    logs("would have made 3 matches")
    logs("cannot parse Odd")
    report = allot("shadow")
    assert "300 slots" in report and "5 idle jobs" in report and "the schedd lost" in report
    assert "HTCondor:  2 matches" in report and "ann@pool.test" in report
    assert allot("shadow", "-matches", "-af", "ProcId").split() == ["0", "1", "2"]
    ann = allot("userprio", "-allusers", "-af", "Name", "round(Priority)", "WeightedResourcesUsed")
    assert "ann@pool.test 600 0" in ann, ann
    pool.slots = pool.slots[:2]
    logs("would have made 2 matches")
    assert len(allot("status", "-af", "Name").split()) == 2
    assert pool.commands == {QUERY_SLOTS, QUERY_SCHEDDS, QUERY_NEGOTIATORS, QUERY_JOBS, GET_PRIORITY}


if __name__ == "__main__":
    globals()[sys.argv[1]]()
