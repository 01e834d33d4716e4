"""Timing real daemons on loopback: allotd, and HTCondor's collector, schedd and negotiator."""

import contextlib
import os
import pwd
import re
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

Ad = dict[str, str]
Command = Sequence[str | Path]

PATIENCE_S = 3600
COLLECTOR = ("127.0.0.1", 9618)
STARTD_PORT = 9700  # in every slot's MyAddress
UPDATE_STARTD_AD = 0
NEW_AD, SET_ATTRIBUTE = 101, 103  # records of job_queue.log

# No security, no time limits, and one cycle only. The daemons can reach nothing but loopback.
HTCONDOR_KNOBS = {
    **dict.fromkeys(["LOCAL_DIR", "RELEASE_DIR", "LOG", "SPOOL", "LOCK", "RUN", "EXECUTE"], "$(SCRATCH)"),
    **dict.fromkeys(["CONDOR_HOST", "NETWORK_INTERFACE"], COLLECTOR[0]),
    **dict.fromkeys(["USE_SHARED_PORT", "USE_PROCD", "ENABLE_IPV6", "CURB_MATCHMAKING", "CONDOR_FSYNC"], "false"),
    **dict.fromkeys(["SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION", "SEC_USE_FAMILY_SESSION"], "false"),
    **dict.fromkeys(["LOCAL_CONFIG_DIR", "LOCAL_CONFIG_FILE", "SCHEDD_RESTART_REPORT"], ""),
    **dict.fromkeys(["SHADOW", "MAIL"], "/bin/true"),
    **dict.fromkeys(["MAX_DEFAULT_LOG", "RESERVED_SWAP"], "0"),
    **{f"SEC_DEFAULT_{part}": "OPTIONAL" for part in ("AUTHENTICATION", "ENCRYPTION", "INTEGRITY", "NEGOTIATION")},
    **{f"ALLOW_{level}": "127.*" for level in ("READ", "WRITE", "DAEMON", "NEGOTIATOR", "ADVERTISE_STARTD")},
    **{f"NEGOTIATOR_MAX_TIME_PER_{part}": "100000" for part in ("SUBMITTER", "SCHEDD", "PIESPIN", "CYCLE")},
    **{f"NEGOTIATOR_{wait}": "100000" for wait in ("INTERVAL", "CYCLE_DELAY", "TIMEOUT")},
    **dict.fromkeys(["CLASSAD_LIFETIME", "QUERY_TIMEOUT", "STARTD_CONTACT_TIMEOUT", "MAX_JOBS_RUNNING"], "1000000"),
    "SEC_DEFAULT_AUTHENTICATION_METHODS": "FS",
    "MAX_PENDING_STARTD_CONTACTS": "1",
    "NETWORK_HOSTNAME": "localhost",
    "UID_DOMAIN": "example.org",
    "NEGOTIATOR_DEBUG": "D_MATCH D_SUB_SECOND",
}


class CollectorCost(NamedTuple):
    update_s: float
    ad_kb: float
    status_s: float


def restart_with_only_loopback() -> None:
    """Runs this program again in a network namespace of its own, unless it is in that one."""
    if os.environ.get("ALLOT_BENCH_PID") != str(os.getpid()):
        os.environ["ALLOT_BENCH_PID"] = str(os.getpid())
        as_user = ["--map-current-user", "--keep-caps"] if os.getuid() != 0 else []
        os.execvp("unshare", ["unshare", "--net", *as_user, sys.executable, *sys.argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def read_ads(path: Path) -> Iterator[Ad]:
    ad: Ad = {}
    with path.open() as lines:
        for line in lines:
            if line != "\n":
                name, expression = line.rstrip().split(" = ", 1)
                ad[name] = expression
            elif ad:
                yield ad
                ad = {}


def resident_kb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1024


class Daemons(contextlib.ExitStack):
    """A scratch folder, and processes that end with it."""

    def __init__(self) -> None:
        super().__init__()
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="allot-bench-")))
        self.environment = {"PATH": os.environ["PATH"]}
        self.running: list[subprocess.Popen[bytes]] = []
        self.user: int | None = None

    def start(self, command: Command) -> int:
        log = self.enter_context((self.scratch / "output").open("a"))
        process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log, user=self.user)
        self.running.append(process)
        self.callback(process.wait)
        self.callback(process.kill)
        return process.pid

    def ask(self, command: Command, check: bool = True) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=check)

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline or any(process.poll() is not None for process in self.running):
                raise ChildProcessError("a daemon has stopped or hangs:\n" + (self.scratch / "output").read_text())
            time.sleep(0.5)

    def time_collector(self, pid: int, status: Command, advertise: Callable[[], None], ads: int) -> CollectorCost:
        def cpu_s() -> float:
            user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

        def status_s() -> float:
            started = time.monotonic()
            self.ask(status)
            return time.monotonic() - started

        self.wait_until(lambda: self.ask(status, check=False).returncode == 0)
        empty_kb = resident_kb(pid)
        advertise()
        full_kb, before = resident_kb(pid), cpu_s()
        advertise()
        spent = cpu_s() - before
        return CollectorCost(spent / ads, (full_kb - empty_kb) / ads, statistics.median(status_s() for _ in range(3)))


def time_allot_collector(build: Path, slots: Path) -> CollectorCost:
    allot = build / "bin/allot"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with Daemons() as pool:

        def advertise() -> None:
            pool.ask([allot, "advertise", slots])

        pool.ask([allot, "init", pool.scratch / "pool", "-port", str(port)])
        pool.environment["ALLOT_CONFIG"] = str(pool.scratch / "pool/allot.conf")
        pid = pool.start([build / "bin/allotd"])
        cost = pool.time_collector(pid, [allot, "status"], advertise, sum(1 for _ in read_ads(slots)))
    return cost


class HTCondor(Daemons):
    def __init__(self, prefix: Path, policy: str = "") -> None:
        super().__init__()
        self.prefix = prefix
        self.status: list[str | Path] = [prefix / "bin/condor_status"]
        self.rounds = 0
        knobs = {"SCRATCH": str(self.scratch)} | HTCONDOR_KNOBS
        (self.scratch / "config").write_text("".join(f"{name} = {value}\n" for name, value in knobs.items()) + policy)
        self.environment["CONDOR_CONFIG"] = str(self.scratch / "config")
        if os.getuid() == 0:
            self.user = pwd.getpwnam("nobody").pw_uid

    def start_daemon(self, name: str, *arguments: str) -> int:
        if self.user is not None:
            for path in [self.scratch, *self.scratch.iterdir()]:
                os.chown(path, self.user, -1)
        return self.start([self.prefix / f"sbin/condor_{name}", "-f", *arguments])

    def start_collector(self) -> int:
        pid = self.start_daemon("collector", "-p", str(COLLECTOR[1]))
        self.wait_until(lambda: self.ask(self.status, check=False).returncode == 0)
        return pid

    def advertise(self, slots: Path) -> None:
        """Speaks the protocol itself, as condor_advertise cannot give a slot several claim ids."""

        def packed(ad: Ad) -> bytes:
            lines = "".join(f"{name} = {expression}\0" for name, expression in ad.items())
            return struct.pack("!q", len(ad)) + lines.encode() + b"\0\0"  # the two types are empty

        self.rounds += 1
        with socket.create_connection(COLLECTOR) as collector:
            for number, slot in enumerate(read_ads(slots)):
                address = slot["MyAddress"].strip('"')
                count = max(1, int(slot["Cpus"])) if "ConsumptionCpus" in slot else 1
                claims = [f"{address}#{number}#{i}#secret" for i in range(count)]
                private = {"ClaimId": f'"{claims[0]}"'} | ({"ClaimIdList": f'"{" ".join(claims)}"'} if count > 1 else {})
                public = slot | {"StartdIpAddr": slot["MyAddress"], "Round": str(self.rounds)}
                message = struct.pack("!q", UPDATE_STARTD_AD) + packed(public) + packed(private)
                collector.sendall(struct.pack("!?I", True, len(message)) + message)
            last: Command = [*self.status, "-af", "Round", "-constraint", f"Name == {slot['Name']}"]
            time.sleep(1)  # each query costs the collector CPU, so let it catch up first
            self.wait_until(lambda: self.ask(last).stdout.strip() == str(self.rounds))

    def write_queue(self, jobs: Path) -> int:
        """Returns the number of submitters."""
        owners = set()
        required = {"JobUniverse": "5", "Cmd": '"none"', "Iwd": f'"{self.scratch}"', "QDate": "1", "ImageSize": "1"}
        required |= {"MinHosts": "1", "MaxHosts": "1", "CurrentHosts": "0"}
        with (self.scratch / "job_queue.log").open("w") as log:

            def store(key: str, ad: Ad) -> None:
                log.write(f"{NEW_AD} {key} Job Machine\n")
                log.writelines(f"{SET_ATTRIBUTE} {key} {name} {expression}\n" for name, expression in ad.items())

            store("0.0", {"NextClusterNum": "100000000", "UidDomain": '"example.org"'})
            for job in read_ads(jobs):
                owners.add(job["Owner"])
                if job["ProcId"] == "0":
                    store(f"0{job['ClusterId']}.-1", required | {name: job[name] for name in ("ClusterId", "Owner", "User")})
                store(f"{job['ClusterId']}.{job['ProcId']}", job)
        (self.scratch / "spool_version").write_text("minimum compatible spool version 1\ncurrent spool version 1\n")
        return len(owners)


def time_htcondor_collector(prefix: Path, slots: Path) -> CollectorCost:
    with HTCondor(prefix) as pool:
        ads = sum(1 for _ in read_ads(slots))
        cost = pool.time_collector(pool.start_collector(), pool.status, lambda: pool.advertise(slots), ads)
    return cost


def time_htcondor_cycle(prefix: Path, folder: Path) -> tuple[float, int]:
    """The seconds and the matches of the negotiator's first cycle."""
    # Claims go to a socket that never answers, so matched jobs stay matched.
    with HTCondor(prefix, (folder / "config").read_text()) as pool, socket.create_server(("", STARTD_PORT)):
        log = pool.scratch / "NegotiatorLog"
        submitters = pool.write_queue(folder / "jobs.ads")
        pool.start_collector()
        pool.advertise(folder / "slots.ads")
        pool.start_daemon("schedd")
        pool.wait_until(lambda: len(pool.ask([*pool.status, "-submitters", "-af", "Name"]).stdout.split()) >= submitters)
        pool.start_daemon("negotiator")
        pool.wait_until(lambda: log.exists() and "Finished Negotiation Cycle" in log.read_text())
        text = log.read_text()
    stamps = re.findall(r"(?m)^(\S+ \S+) .*(?:Started|Finished) Negotiation Cycle", text)
    started, finished = (datetime.strptime(stamp, "%m/%d/%y %H:%M:%S.%f") for stamp in stamps[:2])
    return (finished - started).total_seconds(), len(re.findall(r" Matched \d+\.\d+ ", text))
