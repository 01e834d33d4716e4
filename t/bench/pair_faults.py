"""Puts a pair of managers through seeded faults under a stream of submits, and records the history."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import random
import shutil
import signal
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pair_history
from pair_pool import MANAGERS, MEMBERS, NODES, PARTS, PairPool, encoded, wait_for

# Short enough that faults outlast the lead and the jobs' leases, and that the journal is trimmed.
KNOBS = (
    "ETCD_LEASE_DURATION = 3",
    "ETCD_JOURNAL_MB = 3",
    "FAILOVER_WAIT = 8",
    "PEER_TIMEOUT = 5",
    "JOB_DEFAULT_LEASE_DURATION = 3",
    "NEGOTIATOR_RESTART_WAIT = 3",
    "NUM_CPUS = 8",
    "MEMORY = 8192",
)
LONG_FAULT_S = 14
BALLAST_BYTES = 600_000  # a submit with this much takes two values in etcd

JOB = """#!/bin/sh
exec 9>"{folder}/locks/$1"
flock -n 9 || echo "$1" >>"{folder}/twice"
echo "$1" >>"{folder}/starts"
sleep "$2"
cat "${{1%.*}}.in"
"""

Cure = Callable[[], object]


class FaultRun:
    def __init__(self, pool: PairPool, seed: int, long_share: float) -> None:
        self.pool = pool
        self.folder = pool.folder
        self.seed = seed
        self.long_share = long_share
        self.stops_submitting = threading.Event()
        self.stops_watching = threading.Event()
        self.leader = MANAGERS[0]
        self.faults: Counter[str] = Counter()
        self.complaints: list[str] = []
        for name in ("locks", "in", "out"):
            (self.folder / name).mkdir()
        (self.folder / "twice").touch()
        (self.folder / "job").write_text(JOB.format(folder=self.folder))

    def record(self, name: str, line: str) -> None:
        with open(self.folder / name, "a") as file:
            file.write(line + "\n")

    def watch(self, member: str) -> None:
        """Each member is watched, so that no write goes unseen while one is down."""
        revision = 1
        while not self.stops_watching.wait(0.2):
            keys = {"key": encoded("allot/state/head/"), "range_end": encoded("allot/state/lead0")}
            with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
                for line in self.pool.etcd_post(member, "watch", {"create_request": keys | {"start_revision": revision}}, 5):
                    result = json.loads(line).get("result", {"canceled": True})
                    for event in result.get("events", ()):
                        key, value = (base64.b64decode(event["kv"].get(name, "")).decode() for name in ("key", "value"))
                        revision = int(event["kv"]["mod_revision"])
                        self.record("writes", f"{revision} {key.rpartition('/')[2]} {value}")
                    if result.get("canceled"):
                        revision = int(result.get("compact_revision", revision))
                        break

    def submit(self, stream: int) -> None:
        rng = random.Random(f"{self.seed} {stream}")
        count = 0
        while not self.stops_submitting.wait(rng.uniform(0.2, 2)):
            tag = f"s{stream}n{(count := count + 1)}"
            (self.folder / f"in/{tag}.in").write_text(f"input of {tag}\n")
            seconds = rng.choice((12, 16)) if rng.random() < self.long_share else rng.choice((0, 0.3, 1, 2))
            done = self.pool.allot(
                "submit",
                "-terse",
                stdin=f"""executable = job
                    arguments = {tag}.$(Process) {seconds}
                    transfer_input_files = in/{tag}.in
                    output = out/{tag}.$(Process)
                    log = jobs.events
                    request_memory = 64
                    +Tag = "{tag}"
                    +Ballast = "{rng.randbytes(BALLAST_BYTES if rng.random() < 0.02 else 0).hex()}"
                    queue {pair_history.JOBS_PER_SUBMIT}""",
            )
            self.record("submits", f"{tag} {done.stdout.partition('.')[0] if done.returncode == 0 else ''}")
            self.record("client.log", f"{time.monotonic():.3f} {tag} {done.stdout.strip()} {done.stderr.strip()}")

    # Each fault begins, and returns its cure.

    def kill(self, *parts: str) -> Cure:
        for part in parts:
            if (status := self.pool.end(part, signal.SIGKILL)) != -signal.SIGKILL and part not in MEMBERS:
                self.complaints.append(f"{part} had ended by itself, with status {status}")
        return lambda: self.pool.start(*parts)

    def freeze(self, part: str) -> Cure:
        self.pool.signal(part, signal.SIGSTOP)
        return lambda: self.pool.signal(part, signal.SIGCONT)

    def partition(self, *sides: str) -> Cure:
        """Cuts the parts before the word `from` off from those after it."""
        pairs = [(a, b) for a in sides[: sides.index("from")] for b in sides[sides.index("from") + 1 :]]

        def cut(is_cut: bool) -> None:
            for a, b in pairs:
                self.pool.cut(a, b, is_cut)
                self.pool.cut(b, a, is_cut)

        cut(True)
        return lambda: cut(False)

    def lose_member(self, member: str) -> Cure:
        self.kill(member)
        return lambda: self.pool.replace_member(member)

    def lose_files(self, manager: str) -> Cure:
        cure = self.kill(manager)
        shutil.rmtree(self.folder / manager)
        return cure

    def fill_disk(self, part: str) -> Cure:
        self.pool.fill_disk(part, True)
        # etcd exits when it cannot write.
        return lambda: self.kill(part)() if part in MEMBERS else self.pool.fill_disk(part, False)

    def step_clock(self, part: str) -> Cure:
        self.pool.set_clock(part, 86400)
        return lambda: self.pool.set_clock(part, 0)

    def hand_over(self) -> Cure:
        self.pool.allot("handover")
        return lambda: None

    def choose(self, rng: random.Random, is_alone: bool) -> tuple[str, ...]:
        """The same draws are made whoever leads, so a seed gives the same faults by role."""
        leader, standby = self.leader, MANAGERS[1 - MANAGERS.index(self.leader)]
        member, second = rng.sample(MEMBERS, 2)
        node = rng.choice(NODES)
        anyone = rng.choice((leader, leader, leader, standby, member, node))
        parts = [leader, standby, *PARTS[len(MANAGERS) :]]
        rng.shuffle(parts)
        parts.insert(rng.randrange(1, len(parts)), "from")
        faults: list[tuple[str, ...]] = [
            *[("kill", anyone), ("freeze", anyone)] * 3,
            *[("partition", *parts)] * 2,
            ("partition", leader, "from", *MEMBERS),
            ("partition", leader, node, "from", standby, *MEMBERS),
            ("partition", node, "from", leader),
            ("kill", member, second),
            ("kill", leader, standby),
            *[("fill_disk", rng.choice((leader, leader, standby, member)))] * 2,
            ("step_clock", rng.choice((leader, leader, standby, node))),
            ("hand_over",),
        ]
        return rng.choice(faults + [("lose_member", member), ("lose_files", standby)] * is_alone)

    def inject(self, count: int) -> None:
        rng = random.Random(self.seed)
        while self.faults.total() < count:
            is_settled, overlaps = rng.random() < 0.7, rng.random() < 0.3
            if is_settled:
                self.leader = wait_for("a leader and a standby", self.pool.settled_leader)
            time.sleep(rng.uniform(0, 1.5))
            cures: list[Cure] = []
            struck: set[str] = set()
            for _ in range(1 + overlaps):
                name, *parts = self.choose(rng, is_settled and not overlaps)
                if name != "partition" and struck & set(parts):
                    continue
                struck |= set() if name == "partition" else set(parts)
                self.record("faults.log", f"{time.monotonic():.3f} {name} {' '.join(parts)}")
                self.faults[name] += 1
                cures.append(getattr(self, name)(*parts))
                time.sleep(LONG_FAULT_S if rng.random() < self.long_share else rng.uniform(0.2, 5))
            for cure in cures:
                cure()
            self.record("faults.log", f"{time.monotonic():.3f} cured")

    def dump_at_one_position(self) -> bool:
        """Each file is read in one transaction. The leader goes on writing its ledger now and then."""
        positions = set()
        for manager in MANAGERS:
            lines: list[str] = []
            for name in ("queue.db", "ledger.db"):
                with contextlib.closing(sqlite3.connect(f"file:{self.folder}/{manager}/{name}?mode=ro", uri=True)) as db:
                    db.execute("BEGIN")
                    positions.add((name, db.execute("SELECT number FROM journal").fetchone()))
                    lines += db.iterdump()
            (self.folder / f"{manager}.dump").write_text("\n".join(lines))
        return len(positions) == 2

    def is_drained(self) -> bool:
        listed = self.pool.allot("q", "-allusers", "-limit", "1", "-af", "ClusterId")
        return listed.returncode == 0 and not listed.stdout

    def fetch_undelivered(self) -> bool:
        """As a user would, for output that a manager could not write and so kept in the spool."""
        found = self.pool.allot("history", "-constraint", "OutputDeliveryError =!= undefined", "-af", "ClusterId", "ProcId")
        jobs = [".".join(line.split()) for line in found.stdout.splitlines()]
        return found.returncode == 0 and (not jobs or self.pool.allot("fetch", *jobs).returncode == 0)

    def run(self, count: int) -> None:
        self.pool.start(*MEMBERS, *MANAGERS, *NODES)
        watchers = [threading.Thread(target=self.watch, args=(member,), daemon=True) for member in MEMBERS]
        submitters = [threading.Thread(target=self.submit, args=(stream,), daemon=True) for stream in (1, 2)]
        for thread in watchers + submitters:
            thread.start()
        try:
            self.leader = wait_for("the pair to start", self.pool.settled_leader)
            self.inject(count)
        finally:
            self.stops_submitting.set()
            for thread in submitters:
                thread.join()
        wait_for("the queue to drain", self.is_drained, 600)
        wait_for("a leader and a standby", self.pool.settled_leader)
        ended = wait_for("the history", lambda: self.pool.allot("history", "-af", "ClusterId", "ProcId", "JobStatus", "Tag").stdout)
        (self.folder / "ended").write_text(ended)
        wait_for("the output that a full disk kept back", self.fetch_undelivered)
        wait_for("the standby to catch up", self.dump_at_one_position)
        self.stops_watching.set()
        for part in MANAGERS + NODES:
            if (status := self.pool.end(part, signal.SIGTERM)) != 0:
                self.complaints.append(f"{part} ended with status {status}")

    def figures(self) -> Counter[str]:
        submits = pair_history.rows(self.folder / "submits")
        writes = {tuple(row) for row in pair_history.rows(self.folder / "writes")}
        logs = [line for manager in MANAGERS for _, line in self.pool.lines[manager]]
        return self.faults + Counter(
            {
                "FAULTS": self.faults.total(),
                "epochs": sum(row[1] == "lead" and len(row) > 2 for row in writes),
                "batches": sum(row[1] != "lead" for row in writes),
                "seeds": sum("it is copying" in line for line in logs),
                "submits": len(submits),
                "submits acknowledged": sum(len(row) > 1 for row in submits),
                "jobs ended": len(pair_history.rows(self.folder / "ended")),
                "job starts": len(pair_history.rows(self.folder / "starts")),
            }
        )


def run_faults(folder: Path, subnet: int, seed: int, count: int, long_share: float) -> tuple[Counter[str], list[str]]:
    with PairPool(folder, subnet, *KNOBS, shifts_clocks=True) as pool:
        faults = FaultRun(pool, seed, long_share)
        faults.run(count)
    return faults.figures(), [f"seed {seed}: {text}" for text in faults.complaints + pair_history.check(folder)]
