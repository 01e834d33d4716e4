"""What updates and queries cost condor_collector and allotd, from HTCondor's tools with tokens."""

import os
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from daemons import Command, HTCondor, Install, cpu_seconds, resident_kb, seconds_of

QUERIES = 3
# condor_collector answers in its own process, so that its CPU time is all there and none goes to forks.
POLICY = """
SEC_DEFAULT_AUTHENTICATION_METHODS = IDTOKENS
SEC_DEFAULT_AUTHENTICATION = REQUIRED
SEC_DEFAULT_ENCRYPTION = REQUIRED
SEC_DEFAULT_INTEGRITY = REQUIRED
SEC_DEFAULT_NEGOTIATION = REQUIRED
SEC_PASSWORD_DIRECTORY = $(SCRATCH)
SEC_TOKEN_POOL_SIGNING_KEY_FILE = $(SCRATCH)/POOL
SEC_TOKEN_DIRECTORY = $(SCRATCH)/tokens
SEC_TOKEN_SYSTEM_DIRECTORY = $(SCRATCH)/tokens
COLLECTOR_QUERY_WORKERS = 0
"""


class CollectorCost(NamedTuple):
    update_s: float
    ad_kb: float
    status_s: float  # by the wall clock, with the collector's own tool
    query_s: float  # the collector's CPU time for condor_status


class TokenPool(HTCondor):
    def __init__(self, htcondor: Install, build: Path, is_allot: bool) -> None:
        super().__init__(htcondor, build, POLICY)
        (self.scratch / "POOL").touch(0o600)
        (self.scratch / "POOL").write_bytes(os.urandom(32).hex().encode())
        token = self.ask([htcondor.bin / "condor_token_create", "-identity", "condor@pool"]).stdout
        (self.scratch / "tokens").mkdir()
        (self.scratch / "tokens/token").touch(0o600)
        (self.scratch / "tokens/token").write_text(token)
        self.pid = self.start_collector(is_allot)

    def cpu_of(self, action: Callable[[], object]) -> float:
        before = cpu_seconds(self.pid)
        action()
        self.settle(self.pid)
        return cpu_seconds(self.pid) - before


def time_collector(htcondor: Install, build: Path, slots: Path, is_allot: bool) -> CollectorCost:
    ads = slots.read_bytes().count(b"\n\n")
    advertise: Command = [htcondor.sbin / "condor_advertise", "-multiple", "UPDATE_STARTD_AD", slots]
    with TokenPool(htcondor, build, is_allot) as pool:
        status: Command = [build / "bin/allot", "status"] if is_allot else pool.status
        empty_kb = resident_kb(pool.pid)
        pool.cpu_of(lambda: pool.ask(advertise))
        full_kb = resident_kb(pool.pid)
        cost = CollectorCost(
            update_s=pool.cpu_of(lambda: pool.ask(advertise)) / ads,
            ad_kb=(full_kb - empty_kb) / ads,
            status_s=statistics.median(seconds_of(lambda: pool.ask(status)) for _ in range(QUERIES)),
            query_s=statistics.median(pool.cpu_of(lambda: pool.ask(pool.status)) for _ in range(QUERIES)),
        )
        if len(pool.ask([*pool.status, "-af", "Name"]).stdout.split()) != ads:
            raise ChildProcessError("the collector has not taken every ad")
    return cost
