"""Timing a live allotd: with thousands of connections, with real nodes, and with a large queue."""

import re
import socket
import statistics
import urllib.request
from collections.abc import Callable
from pathlib import Path

from daemons import Daemons, cpu_seconds, read_ads, seconds_of

COPIED_TO_JOBS = ["RequestCpus", "RequestMemory", "RequestDisk", "Rank", "Requirements"]
COPIED_TO_JOBS += ["AccountingGroup", "ConcurrencyLimits"]
COPIED_TO_NODES = ["NODE_IS_HEALTHY", "HasSingularity", "OpSysMajorVer", "KFlops"]


class LivePool(Daemons):
    def __init__(self, build: Path, policy: str = "") -> None:
        super().__init__()
        self.build = build
        self.config = self.scratch / "pool/allot.conf"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.scratch.chmod(0o755)  # under root, jobs run as nobody
        self.allot("init", self.config.parent, "-port", str(self.port))
        http = f"HTTP_ADDRESS = 127.0.0.2\nHTTP_PORT = {self.port}\n"
        (self.config.parent / "conf.d/bench.conf").write_text(http + policy)
        self.environment["ALLOT_CONFIG"] = str(self.config)
        self.pid = self.start([build / "bin/allotd"])
        self.wait_until(lambda: "is ready" in self.log())

    def allot(self, *words: str | Path) -> str:
        return self.ask([self.build / "bin/allot", *words]).stdout

    def log(self) -> str:
        return (self.scratch / "output").read_text()

    def start_node(self, name: str, knobs: dict[str, str]) -> None:
        config = Path(self.allot("cert", "issue", "node", name).strip())
        with config.open("a") as lines:
            lines.writelines(f"{knob} = {value}\n" for knob, value in ({"NODE_CGROUP": "none"} | knobs).items())
        self.start([self.build / "bin/allot-node", "-config", config])

    def count_nodes(self) -> int:
        return len(self.allot("status", "-constraint", "AllotVersion =!= undefined", "-af", "Name").split())

    def submit(self, text: str) -> None:
        (self.scratch / "job.sub").write_text("executable = /bin/sleep\ntransfer_executable = false\n" + text)
        self.allot("submit", self.scratch / "job.sub")

    def fetch(self, *paths: str) -> None:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for path in paths:
            direct.open(f"http://127.0.0.2:{self.port}{path}").read()


def time_load(build: Path, *arguments: int | str) -> dict[str, str]:
    """Runs t/allotd/load, whose header gives the arguments."""
    # One process plays all the nodes, so the last is silent until it has begun every other's handshake.
    with LivePool(build, "NEGOTIATOR_INTERVAL = 1\nPEER_TIMEOUT = 600\n") as pool:
        figures = pool.ask([build / "t/allotd/load", pool.config, str(pool.pid), *map(str, arguments)]).stdout
    return {name: value for name, value in map(str.split, figures.splitlines())}


def time_live_cycle(build: Path, folder: Path) -> tuple[float, int]:
    """Busy slots come from the dump, and each partitionable one is a real node with its free room."""
    with LivePool(build, (folder / "config").read_text() + "NEGOTIATOR_HOLD_ROOM = false\n") as pool:
        pool.allot("pause")
        nodes = 0
        with (pool.scratch / "busy.ads").open("w") as busy:
            for slot in read_ads(folder / "slots.ads"):
                if slot["State"] == '"Claimed"':
                    busy.writelines([*(f"{name} = {value}\n" for name, value in slot.items()), "\n"])
                elif min(int(slot[resource]) for resource in ("Cpus", "Memory", "Disk")) > 0:
                    published = {name: slot[name] for name in COPIED_TO_NODES if name in slot}
                    sizes = {"NUM_CPUS": slot["Cpus"], "MEMORY": slot["Memory"], "DISK": slot["Disk"]}
                    policy = {"START": slot["START"], "STARTD_ATTRS": " ".join(published)}
                    nodes += 1
                    pool.start_node(f"node{nodes}", published | sizes | policy)
        pool.allot("advertise", pool.scratch / "busy.ads")
        statements = ["arguments = 60"]
        for job in read_ads(folder / "jobs.ads"):
            statements += [*(f"+{name} = {job[name]}" for name in COPIED_TO_JOBS if name in job), "queue"]
        pool.submit("\n".join(statements) + "\n")
        pool.wait_until(lambda: pool.count_nodes() == nodes)
        pool.allot("resume")
        cycle = re.compile(r"cycle \d+: matches ([1-9]\d*),.* ([\d.]+) s\n")
        pool.wait_until(lambda: cycle.search(pool.log()) is not None)
        matches, seconds = cycle.findall(pool.log())[0]
    return float(seconds), int(matches)


def time_queue(build: Path, jobs: int) -> tuple[float, float]:
    """From a submit until its job runs on an idle pool; and submitting many."""
    with LivePool(build) as pool:

        def run_one() -> None:
            pool.submit("arguments = 1\nqueue\n")
            while pool.allot("q", "-af", "JobStatus") == "1\n":
                continue

        pool.start_node("node", {})
        pool.wait_until(lambda: pool.count_nodes() == 1)
        times = seconds_of(run_one), seconds_of(lambda: pool.submit(f"arguments = 6$(Process)\nqueue {jobs}\n"))
    return times


def time_dashboard(build: Path, folder: Path) -> float:
    with LivePool(build, (folder / "config").read_text()) as pool:
        pool.allot("advertise", folder / "slots.ads")
        times = [seconds_of(lambda: pool.fetch("/", "/nodes", "/metrics")) for _ in range(3)]
    return max(times)


class LargeQueue(LivePool):
    """Jobs of many sizes, submitted so that no two neighbours are alike, and one full node."""

    def __init__(self, build: Path, jobs: int, autoclusters: int) -> None:
        super().__init__(build, f"MAX_JOBS_PER_OWNER = {jobs}\n")
        self.start_node("node", {"NUM_CPUS": "8", "MEMORY": "200000"})
        self.wait_until(lambda: self.count_nodes() == 1)
        for first in range(0, jobs, 100_000):
            sizes = f"size = 100 + $(Process) % {autoclusters}\nrequest_memory = $INT(size)\n"
            self.submit(f"arguments = 3600\n{sizes}queue {min(100_000, jobs - first)}\n")

    def cycles(self) -> int:
        return int(self.allot("status", "-negotiator", "-af", "NegotiationCycles"))

    def cost_of(self, change: Callable[[int], object]) -> tuple[float, float]:
        """The median CPU time of allotd for one change, and the cycles that one causes."""
        costs, cycles = [], 0
        for step in range(14):
            cycles = self.cycles() if step == 3 else cycles  # the first few fill the caches
            self.settle(self.pid)
            before = cpu_seconds(self.pid)
            change(step)
            self.settle(self.pid)
            costs.append(cpu_seconds(self.pid) - before)
        return statistics.median(costs[3:]), (self.cycles() - cycles) / len(costs[3:])

    def update_slot(self, step: int) -> None:
        lines = ['MyType = "Machine"', 'Name = "slot1@other"', 'Machine = "other"', 'State = "Unclaimed"']
        lines += ["PartitionableSlot = true", 'AllotVersion = "1"', "Requirements = true", f"Cpus = {1 + step % 4}"]
        lines += [f"Memory = {step}", "Disk = 1000000", "TotalSlotCpus = 8", "TotalSlotMemory = 16000"]
        (self.scratch / "slot.ad").write_text("\n".join(lines) + "\n")
        self.allot("advertise", self.scratch / "slot.ad")

    def end_job(self, step: int) -> None:
        self.allot("rm", f"1.{step}")


def time_large_queue(build: Path, jobs: int, autoclusters: int) -> list[tuple[float, float]]:
    """An update that changes nothing; one that starts no job; a job's end, and the next one's start."""
    with LargeQueue(build, jobs, autoclusters) as pool:
        costs = [pool.cost_of(change) for change in (lambda _: pool.update_slot(0), pool.update_slot, pool.end_job)]
    return costs
