"""Timing real daemons on loopback: allotd, and HTCondor's collector, schedd and negotiator."""

import contextlib
import os
import pwd
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

Ad = dict[str, str]
Command = Sequence[str | Path]

PATIENCE_S = 3600
COLLECTOR = ("127.0.0.1", 9618)
STARTD_PORT = 9700  # in every slot's MyAddress
UPDATE_STARTD_AD = 0
NEW_AD, SET_ATTRIBUTE = 101, 103  # records of job_queue.log

# No security and no time limits. The daemons can reach nothing but loopback.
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
    **{f"NEGOTIATOR_{wait}": "3600" for wait in ("INTERVAL", "TIMEOUT")},
    **dict.fromkeys(["CLASSAD_LIFETIME", "QUERY_TIMEOUT", "STARTD_CONTACT_TIMEOUT", "MAX_JOBS_RUNNING"], "1000000"),
    "SEC_DEFAULT_AUTHENTICATION_METHODS": "FS",
    "MAX_PENDING_STARTD_CONTACTS": "1",
    "NETWORK_HOSTNAME": "localhost",
    "NEGOTIATOR_DEBUG": "D_MATCH D_SUB_SECOND",
    "SCHEDD_DEBUG": "D_SUB_SECOND",
}


class Install(NamedTuple):
    """Where HTCondor's programs are."""

    sbin: Path
    bin: Path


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


def cpu_seconds(pid: int) -> float:
    """Of all its threads, and those that have ended."""
    return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid() gives


def seconds_of(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started


class Daemons(contextlib.ExitStack):
    """A scratch folder, and processes that end with it."""

    def __init__(self) -> None:
        super().__init__()
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="allot-bench-")))
        self.environment = {name: os.environ[name] for name in ("PATH", "OPENSSL_CONF") if name in os.environ}
        self.running: list[subprocess.Popen[bytes]] = []
        self.user: int | None = None

    def start(self, command: Command, **variables: str) -> int:
        log = self.enter_context((self.scratch / "output").open("a"))
        process = subprocess.Popen(command, env=self.environment | variables, stdout=log, stderr=log, user=self.user)
        self.running.append(process)
        self.callback(process.wait)
        self.callback(process.kill)
        return process.pid

    def stop(self, pid: int) -> None:
        process = next(process for process in self.running if process.pid == pid)
        self.running.remove(process)
        process.kill()
        process.wait()

    def ask(self, command: Command, check: bool = True) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=check)

    def settle(self, pid: int) -> None:
        """Until the process is idle."""
        while True:
            before = cpu_seconds(pid)
            time.sleep(0.3)
            if cpu_seconds(pid) - before < 0.001:
                return

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline or any(process.poll() is not None for process in self.running):
                raise ChildProcessError("a daemon has stopped or hangs:\n" + (self.scratch / "output").read_text())
            time.sleep(0.5)


class HTCondor(Daemons):
    """Its daemons, and allotd in the place of any of them, on one config."""

    def __init__(self, htcondor: Install, build: Path, policy: str = "") -> None:
        super().__init__()
        self.htcondor, self.build = htcondor, build
        self.status: list[str | Path] = [htcondor.bin / "condor_status"]
        knobs = {"SCRATCH": str(self.scratch)} | HTCONDOR_KNOBS
        (self.scratch / "config").write_text("".join(f"{name} = {value}\n" for name, value in knobs.items()) + policy)
        self.environment["CONDOR_CONFIG"] = str(self.scratch / "config")
        if os.getuid() == 0:
            self.user = pwd.getpwnam("nobody").pw_uid

    def start(self, command: Command, **variables: str) -> int:
        if self.user is not None:
            for path in [self.scratch, *self.scratch.iterdir()]:
                os.chown(path, self.user, -1)
        return super().start(command, **variables)

    def start_daemon(self, name: str, *arguments: str, **variables: str) -> int:
        return self.start([self.htcondor.sbin / f"condor_{name}", "-f", *arguments], **variables)

    def start_allotd(self, role: str, *arguments: str) -> int:
        """With no state from an earlier one."""
        state = self.scratch / f"state-{time.monotonic_ns()}"
        knobs = {"ALLOTD_ROLE": role, "STATE_DIR": state, "ACCOUNTANT_DATABASE_FILE": state / "Accountantnew.log"}
        knobs |= {"NEGOTIATOR_RESTART_WAIT": "0", "ALLOTD_LOG": self.scratch / "AllotLog"}
        config = state.with_suffix(".conf")
        config.write_text((self.scratch / "config").read_text() + "".join(f"{k} = {v}\n" for k, v in knobs.items()))
        self.environment["ALLOT_CONFIG"] = str(config)
        return self.start([self.build / "bin/allotd", *arguments])

    def start_collector(self, is_allot: bool) -> int:
        port = ["-p", str(COLLECTOR[1])]
        pid = self.start_allotd("manager", *port) if is_allot else self.start_daemon("collector", *port)
        self.wait_until(lambda: self.ask(self.status, check=False).returncode == 0)
        return pid

    def advertise(self, slots: Path) -> None:
        """Speaks the protocol itself, as condor_advertise cannot give a slot several claim ids."""

        def packed(text: bytes) -> bytes:
            return struct.pack("!q", text.count(b"\n") + 1) + text.replace(b"\n", b"\0") + b"\0\0\0"

        def value(slot: bytes, name: str) -> str:
            return slot.partition(f"\n{name} = ".encode())[2].partition(b"\n")[0].decode()

        with socket.create_connection(COLLECTOR) as collector:
            for number, text in enumerate(slots.read_bytes().strip().split(b"\n\n")):
                slot = b"\n" + text
                address = value(slot, "MyAddress").strip('"')
                count = max(1, int(value(slot, "Cpus"))) if value(slot, "ConsumptionCpus") else 1
                claims = [f"{address}#{number}#{i}#secret" for i in range(count)]
                private = f'ClaimId = "{claims[0]}"' + (f'\nClaimIdList = "{" ".join(claims)}"' if count > 1 else "")
                private += f"\nUpdateSequenceNumber = {value(slot, 'UpdateSequenceNumber') or 0}"
                public = text if value(slot, "StartdIpAddr") else text + f'\nStartdIpAddr = "{address}"'.encode()
                message = struct.pack("!q", UPDATE_STARTD_AD) + packed(public) + packed(private.encode())
                collector.sendall(struct.pack("!?I", True, len(message)) + message)
            last: Command = [*self.status, "-af", "Name", "-constraint", f"Name == {value(slot, 'Name')}"]
            self.wait_until(lambda: self.ask(last).stdout != "")

    def write_queue(self, jobs: Path) -> int:
        """Writes it to job_queue.start, and sets UID_DOMAIN to the jobs'. Returns the number of submitters."""
        domain = next(read_ads(jobs))["User"].strip('"').rpartition("@")[2]
        owners = set()
        required = {"JobUniverse": "5", "Cmd": '"none"', "Iwd": f'"{self.scratch}"', "QDate": "1", "ImageSize": "1"}
        required |= {"MinHosts": "1", "MaxHosts": "1", "CurrentHosts": "0"}
        with (self.scratch / "job_queue.start").open("w") as log:

            def store(key: str, ad: Ad) -> None:
                log.write(f"{NEW_AD} {key} Job Machine\n")
                log.writelines(f"{SET_ATTRIBUTE} {key} {name} {expression}\n" for name, expression in ad.items())

            store("0.0", {"NextClusterNum": "100000000", "UidDomain": f'"{domain}"'})
            for job in read_ads(jobs):
                if job["ProcId"] == "0":
                    owners.add(job["Owner"])
                    cluster = required | job
                    store(f"0{job['ClusterId']}.-1", {name: cluster[name] for name in cluster if name != "ProcId"})
                own = {name: job[name] for name in job if name in ("ProcId", "JobStatus") or job[name] != cluster[name]}
                store(f"{job['ClusterId']}.{job['ProcId']}", own)
        (self.scratch / "spool_version").write_text("minimum compatible spool version 1\ncurrent spool version 1\n")
        with (self.scratch / "config").open("a") as config:
            config.write(f"UID_DOMAIN = {domain}\n")
        return len(owners)
