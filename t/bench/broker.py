"""Timing allotd's connection broker, with the targets of ccb_targets.c."""

import os
import resource
import subprocess
from pathlib import Path
from typing import NamedTuple

from daemons import cpu_seconds, resident_kb
from live import LivePool

SPARE_FILES = 100


class BrokerCost(NamedTuple):
    targets: int
    register_s: float
    retries: int
    cpu_s: float  # for each target, like the next
    memory_kb: float
    call_s: float
    slow_call_s: float
    return_s: float
    ids_kept: int


class Broker(LivePool):
    def __init__(self, build: Path) -> None:
        knobs = ["NETWORK_INTERFACE = 127.0.0.1 127.0.1.1 127.0.1.2 127.0.1.3 127.0.1.4", "ALLOW_DAEMON = condor@*"]
        super().__init__(build, "\n".join([*knobs, "SEC_PASSWORD_FILE = $(LOCAL_DIR)/POOL\n"]))
        key = self.config.parent / "POOL"
        key.touch(0o600)
        key.write_bytes(os.urandom(32).hex().encode())
        (self.config.parent / "conf.d/on.conf").write_text("HTCONDOR_PROTOCOL = true\nALLOW_READ = *\n")
        self.allot("reconfig")

    def kill_and_restart(self) -> None:
        allotd = self.running.pop()
        allotd.kill()
        allotd.wait()
        self.pid = self.start([self.build / "bin/allotd"])
        self.wait_until(lambda: self.log().count("is ready") == 2)


def most_connections(wanted: int) -> int:
    """Fewer if the limit on open files allows no more."""
    return min(wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1] - SPARE_FILES)


def time_broker(build: Path, wanted: int) -> BrokerCost:
    count = most_connections(wanted)
    with Broker(build) as pool:
        empty_kb, idle_s = resident_kb(pool.pid), cpu_seconds(pool.pid)
        command: list[str | Path] = [build / "t/bench/ccb_targets", str(pool.port), str(count)]
        targets = subprocess.Popen(command, env=pool.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        pool.enter_context(targets)
        pool.callback(targets.kill)

        def figures() -> list[float]:
            if not targets.stdout or not (line := targets.stdout.readline()):
                raise ChildProcessError("the targets have stopped:\n" + pool.log())
            return [float(word) for word in line.split()]

        register_s, retries = figures()
        cpu_s, memory_kb = (cpu_seconds(pool.pid) - idle_s) / count, (resident_kb(pool.pid) - empty_kb) / count
        call_s, slow_call_s = figures()
        pool.kill_and_restart()
        return_s, more_retries, kept = map(float, targets.communicate(b"\n")[0].split())
    retried = int(retries + more_retries)
    return BrokerCost(count, register_s, retried, cpu_s, memory_kb, call_s, slow_call_s, return_s, int(kept))
