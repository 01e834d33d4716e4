"""What a site feels: the time from the start of a cycle until a stock schedd has its last match.

Every run has a new schedd with the same queue, and ends by that schedd's own log. Claims go to a
socket that never answers, so matched jobs stay matched.
"""

import os
import re
import shutil
import signal
import socket
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from daemons import STARTD_PORT, HTCondor, Install

QUIET_S = 3  # with no new line in the schedd's log, allotd has no more to send
POLL_GAP_S = 20  # the longest that allotd leaves between polls


class Delivery(NamedTuple):
    seconds: float
    matches: int


def epoch_of(stamp: str) -> float:
    return datetime.strptime(stamp, "%m/%d/%y %H:%M:%S.%f").timestamp()


class ScheddPool(HTCondor):
    def __init__(self, htcondor: Install, build: Path, folder: Path, is_allots: bool) -> None:
        super().__init__(htcondor, build, (folder / "config").read_text())
        self.submitters = self.write_queue(folder / "jobs.ads")
        self.enter_context(socket.create_server(("", STARTD_PORT)))
        self.start_collector(is_allots)
        self.advertise(folder / "slots.ads")

    def log(self, name: str) -> str:
        return (self.scratch / name).read_text() if (self.scratch / name).exists() else ""

    def rounds_with_matches(self) -> list[tuple[str, str]]:
        return re.findall(r"(?m)^(\S+ \S+) .*Negotiation ended: ([1-9]\d*) jobs matched", self.log("SchedLog"))

    def first_logged(self, name: str, text: str) -> float:
        self.wait_until(lambda: text in self.log(name))
        return epoch_of(re.findall(rf"(?m)^(\S+ \S+) .*{text}", self.log(name))[0])

    def start_schedd(self) -> int:
        shutil.copy(self.scratch / "job_queue.start", self.scratch / "job_queue.log")
        (self.scratch / "SchedLog").unlink(missing_ok=True)
        return self.start_daemon("schedd")

    def await_submitters(self) -> None:
        """Those of a schedd that has just been started."""
        query = [*self.status, "-submitters", "-af", "Name", "-constraint", f"LastHeardFrom >= {int(time.time())}"]
        self.wait_until(lambda: len(self.ask(query).stdout.split()) >= self.submitters)

    def finish(self, began: float, *pids: int) -> Delivery:
        self.wait_until(lambda: self.rounds_with_matches() != [])
        self.wait_until(lambda: time.time() > (self.scratch / "SchedLog").stat().st_mtime + QUIET_S)
        rounds = self.rounds_with_matches()
        for pid in pids:
            self.stop(pid)
        return Delivery(epoch_of(rounds[-1][0]) - began, sum(int(count) for _, count in rounds))

    def under_htcondor(self) -> Delivery:
        schedd = self.start_schedd()
        self.await_submitters()
        negotiator = self.start_daemon("negotiator", _CONDOR_NEGOTIATOR_CYCLE_DELAY="100000")
        self.first_logged("NegotiatorLog", "Finished Negotiation Cycle")
        return self.finish(self.first_logged("NegotiatorLog", "Started Negotiation Cycle"), negotiator, schedd)

    def under_negotiator(self) -> tuple[Delivery, float]:
        """And how long allotd took to copy the pool. It is held while the schedd starts, so a poll is due."""
        started = time.time()
        allotd = self.start_allotd("negotiator")
        self.wait_until(lambda: "negotiating for the collector" in self.log("AllotLog"))
        copy_s = time.time() - started
        os.kill(allotd, signal.SIGSTOP)
        schedd = self.start_schedd()
        self.await_submitters()
        time.sleep(max(0, started + copy_s + POLL_GAP_S - time.time()))
        began = time.time()
        os.kill(allotd, signal.SIGCONT)
        return self.finish(began, allotd, schedd), copy_s

    def under_manager(self) -> Delivery:
        """allotd has the slots, so its cycle begins by asking for jobs."""
        schedd = self.start_schedd()
        return self.finish(self.first_logged("SchedLog", "Negotiating for "), schedd)


class Comparison(NamedTuple):
    htcondor: Delivery
    negotiator: Delivery
    copy_s: float
    manager: Delivery


def compare(htcondor: Install, build: Path, folder: Path) -> Comparison:
    with ScheddPool(htcondor, build, folder, is_allots=False) as pool:
        negotiator, copy_s = pool.under_negotiator()
        theirs = pool.under_htcondor()
    with ScheddPool(htcondor, build, folder, is_allots=True) as pool:
        manager = pool.under_manager()
    return Comparison(theirs, negotiator, copy_s, manager)
