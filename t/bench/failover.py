#!/usr/bin/env python3
"""Measures and tests two managers on three members of etcd, with real nodes, in network namespaces.

faults   seeded faults under a stream of submits, and then a check of the recorded history
kills    the time from kill -9 of the leader to the next match, and that of a handover
submit   the time to submit many jobs, to one manager and to a pair
"""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from pair_faults import run_faults
from pair_pool import MANAGERS, MEMBERS, NODES, PairPool, run, wait_for

ISOLATED = ["unshare", "--net", "--map-user=daemon", "--map-group=daemon", "--keep-caps"]


def summary(what: str, seconds: list[float]) -> None:
    figures = f"least {min(seconds):.2f} s, median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s"
    print(f"{what}, {len(seconds)} tries: {figures}", flush=True)


def submit(pool: PairPool, jobs: int) -> float:
    began = time.monotonic()
    done = pool.allot("submit", stdin=f"executable = /bin/sleep\narguments = 1\nrequest_memory = 64\nqueue {jobs}\n")
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return time.monotonic() - began


def faults(folder: Path, options: argparse.Namespace) -> list[str]:
    share = -(-(options.count or 500) // options.pools)
    figures: Counter[str] = Counter()
    complaints: list[str] = []
    with ProcessPoolExecutor(options.pools) as processes:
        runs = [
            processes.submit(run_faults, folder / f"seed{options.seed + n}", n, options.seed + n, share, options.long)
            for n in range(options.pools)
        ]
        for finished in runs:
            figures += finished.result()[0]
            complaints += finished.result()[1]
    print(", ".join(f"{name} {count}" for name, count in sorted(figures.items())))
    return complaints


def time_to_work(pool: PairPool, manager: str, since: float) -> tuple[float, float]:
    """Until that manager's first match, and until a node starts a job after that."""
    matched = wait_for("a match", lambda: pool.logged_after((manager,), "matched job", since))
    started = wait_for("a job to start", lambda: pool.logged_after(NODES, r"job \S+ started", matched))
    return matched - since, started - since


def kills(folder: Path, options: argparse.Namespace) -> list[str]:
    stops = threading.Event()
    after_kills, after_handovers, commands = [], [], []

    def stream() -> None:
        while not stops.wait(0.5):
            submits.append(pool.allot("submit", stdin="executable = /bin/true\nqueue\n").stderr)

    submits: list[str] = []
    with PairPool(folder / "pair", 0, "NUM_CPUS = 4", "MEMORY = 8192") as pool:
        pool.start(*MEMBERS, *MANAGERS, *NODES)
        wait_for("the pair to start", pool.settled_leader)
        submit(pool, options.jobs + 2000)  # so that as many are left after those that run
        streamer = threading.Thread(target=stream, daemon=True)
        streamer.start()
        for _ in range(options.count or 20):
            leader = wait_for("a standby", pool.settled_leader)
            standby = MANAGERS[1 - MANAGERS.index(leader)]
            time.sleep(1)
            began = time.monotonic()
            pool.end(leader, signal.SIGKILL)
            after_kills.append(time_to_work(pool, standby, began))
            pool.start(leader)
            wait_for("a standby", pool.settled_leader)
            time.sleep(1)
            began = time.monotonic()
            pool.allot("handover").check_returncode()
            commands.append(time.monotonic() - began)
            after_handovers.append(time_to_work(pool, leader, began))
        stops.set()
        streamer.join()
        idle = len(pool.allot("q", "-allusers", "-constraint", "JobStatus == 1", "-af", "ProcId").stdout.split())
    print(f"{idle} jobs were idle at the end; {submits.count('')} of {len(submits)} submits succeeded meanwhile")
    summary("kill -9 to the next match", [times[0] for times in after_kills])
    summary("kill -9 to the next job's start", [times[1] for times in after_kills])
    summary("allot handover", commands)
    summary("handover to the next match", [times[0] for times in after_handovers])
    return [failure for failure in submits if failure]


def submits(folder: Path, options: argparse.Namespace) -> list[str]:
    alone, paired = [], []
    for n in range(options.count or 5):
        with PairPool(folder / f"alone{n}", 2 * n, "ETCD_ENDPOINTS =") as pool:
            pool.start(MANAGERS[0])
            wait_for("the manager", lambda: pool.allot("q").returncode == 0)
            alone.append(submit(pool, options.jobs))
        with PairPool(folder / f"pair{n}", 2 * n + 1) as pool:
            pool.start(*MEMBERS, *MANAGERS)
            wait_for("the pair to start", pool.settled_leader)
            paired.append(submit(pool, options.jobs))
    summary(f"{options.jobs} jobs to one manager", alone)
    summary(f"{options.jobs} jobs to a pair", paired)
    print(f"ratio of the medians: {statistics.median(paired) / statistics.median(alone):.2f}")
    return []


def main() -> str | None:
    tasks = {"faults": faults, "kills": kills, "submit": submits}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--count", type=int, help="of faults, kills or submits; by default 500, 20 and 5")
    parser.add_argument("--jobs", type=int, default=100_000, help="that are queued, or submitted")
    parser.add_argument("--pools", type=int, default=4, help="that share the faults, side by side")
    parser.add_argument("--seed", type=int, default=1, help="of the first of those pools")
    parser.add_argument("--long", type=float, default=0.12, help="the share of faults and jobs that outlast a lease")
    parser.add_argument("--keep", type=Path, help="a new folder for the logs and the history")
    options = parser.parse_args()
    if "ALLOT_ISOLATED" not in os.environ:
        os.execvpe(ISOLATED[0], [*ISOLATED, sys.executable, *sys.argv], os.environ | {"ALLOT_ISOLATED": "1"})
    run("ip", "link", "set", "lo", "up")
    folder = options.keep.resolve() if options.keep else Path(tempfile.mkdtemp(prefix="allot-failover."))
    complaints = tasks[options.task](folder, options)
    if complaints:
        return "\n".join([*complaints, f"The logs are in {folder}"])
    if not options.keep:
        shutil.rmtree(folder)
    return None


if __name__ == "__main__":
    sys.exit(main())
