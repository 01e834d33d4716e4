#!/usr/bin/env python3
"""Checks the history that a run of faults has recorded in a folder, and prints what is wrong.

    writes         each change to the lead and the journals' heads, as etcd's watchers told of it
    submits        each submit's tag, and its cluster if the command succeeded
    ended          the queue's history at the end: ClusterId, ProcId, JobStatus and the tag
    twice          the jobs that found another run of themselves holding their lock
    out/TAG.PROC   each job's output
    cm?.dump       each manager's files at the end
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

JOBS_PER_SUBMIT = 2


def rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()]


def check_writes(folder: Path) -> Iterator[str]:
    """Each batch has the next number, and was stored while its epoch held the lead."""
    changes = sorted({(int(row[0]), row[1] != "lead", row[1], tuple(map(int, row[2:]))) for row in rows(folder / "writes")})
    numbers: dict[str, int] = {}
    lead = last_lead = began_at = 0
    for revision, is_head, file, value in changes:
        if not is_head:
            lead, began_at = value[0] if value else 0, revision
            if 0 < lead <= last_lead:
                yield f"revision {revision}: epoch {lead} comes after {last_lead}"
            last_lead = max(lead, last_lead)
            continue
        _, _, number, _, epoch, _ = value
        is_batch = revision != began_at  # winning the lead writes the heads as they are
        if number != (expected := numbers.get(file, number) + is_batch):
            yield f"revision {revision}: {file} is at batch {number}, and not {expected}"
        if is_batch and epoch != lead:
            yield f"revision {revision}: epoch {epoch} wrote {file} while the lead was {lead or 'vacant'}"
        numbers[file] = number
    if not numbers:
        yield "no write was recorded"


def check_jobs(folder: Path) -> Iterator[str]:
    """A submit is there once and whole if it was acknowledged, and else that or not at all."""
    ended: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for cluster, proc, status, tag in rows(folder / "ended"):
        ended[tag].append((cluster, proc, status))
    for tag, *acknowledged in rows(folder / "submits"):
        if not acknowledged and not ended[tag]:
            continue
        cluster = acknowledged[0] if acknowledged else ended[tag][0][0]
        if sorted(ended[tag]) != [(cluster, str(proc), "4") for proc in range(JOBS_PER_SUBMIT)]:
            yield f"submit {tag} of cluster {cluster} ended as {ended[tag]}"
        for index in range(JOBS_PER_SUBMIT):
            output = folder / f"out/{tag}.{index}"
            if not output.exists() or output.read_text() != f"input of {tag}\n":
                yield f"job {tag}.{index} lacks its output"
    for (job,) in rows(folder / "twice"):
        yield f"job {job} ran twice at once"


def check(folder: Path) -> list[str]:
    faults = [*check_writes(folder), *check_jobs(folder)]
    if (folder / "cm1.dump").read_bytes() != (folder / "cm2.dump").read_bytes():
        faults.append("the managers' files differ")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(check(Path(sys.argv[1]))) or None)
