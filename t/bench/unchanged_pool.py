"""Workloads on unchanged HTCondor daemons, under the stock negotiator and under allotd.

unchanged_pool.sh runs them. The figures come from the jobs' own logs, second by second.
"""

import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

MANAGERS = ("stock", "allot")
EVENT = re.compile(r"^(\d{3}) \((\d+\.\d+)\.\d+\) (\S+ \S+)", re.MULTILINE)
EXECUTE, ENDS = "001", {"004", "005", "007", "009", "012"}


class Group(NamedTuple):
    job_cores: int
    pledge: int
    is_capped: bool = False


class Workload(NamedTuple):
    title: str
    seconds: int
    cores: int
    groups: dict[str, Group]


WORKLOADS = {
    "mixed": Workload(
        "Three full 16-core startds, jobs of 1 to 4 minutes, and then a group of 8-core jobs",
        1800,
        48,
        {"sc": Group(1, 28), "mc": Group(8, 16), "capped": Group(1, 4, is_capped=True)},
    ),
    "short": Workload(
        "Two 16-core startds, and two groups of 1-minute jobs", 1800, 32, {"a": Group(1, 16), "b": Group(1, 16)}
    ),
    "fill": Workload("An empty 64-core startd, and 1-core jobs", 90, 64, {"a": Group(1, 64)}),
}

Usage = dict[str, list[int]]  # cores of each group, in each second


def cores_in_use(log: Path, job_cores: int, began: int, seconds: int) -> list[int]:
    cores = [0] * seconds
    started: dict[str, int] = {}

    def add(start: int, end: int) -> None:
        for second in range(max(start, 0), min(end, seconds)):
            cores[second] += job_cores

    for code, job, when in EVENT.findall(log.read_text()):
        second = int(datetime.fromisoformat(when).replace(tzinfo=UTC).timestamp()) - began
        if code == EXECUTE:
            started[job] = second
        elif code in ENDS and job in started:
            add(started.pop(job), second)
    for start in started.values():
        add(start, seconds)
    return cores


def run(name: str, seconds: int, scratch: Path) -> list[Usage]:
    """Under each of MANAGERS. Pools that mostly wait run side by side, each in a namespace of its own."""
    folders = [scratch / f"{name}-{manager}" for manager in MANAGERS]
    runs = []
    for manager, folder in zip(MANAGERS, folders, strict=True):
        folder.mkdir()
        runs.append(subprocess.Popen([Path(__file__).with_suffix(".sh"), manager, name, str(seconds), folder]))
        if name == "fill":
            runs[-1].wait()
    if any([process.wait() for process in runs]):
        raise ChildProcessError(f"the workload {name} did not run")
    return [
        {
            group: cores_in_use(folder / f"{group}.log", shape.job_cores, int((folder / "began").read_text()), seconds)
            for group, shape in WORKLOADS[name].groups.items()
        }
        for folder in folders
    ]


def part_met(cores: list[int], pledge: int) -> str:
    return f"{100 * sum(min(used, pledge) for used in cores) / (pledge * len(cores)):.1f} %" if cores else "-"


def first_reaching(cores: list[int], level: int) -> int | None:
    return next((second for second, used in enumerate(cores) if used >= level), None)


def after(second: int | None) -> str:
    return "never" if second is None else f"{second} s"


def figures(workload: Workload, usage: Usage) -> dict[str, str]:
    total = [sum(second) for second in zip(*usage.values(), strict=True)]
    if len(usage) == 1:
        return {"full after": after(first_reaching(total, workload.cores))}
    rows = {"cores in use": part_met(total, workload.cores)}
    for name, group in workload.groups.items():
        rows[f"pledge of {group.pledge} met, {name}"] = part_met(usage[name], group.pledge)
    for name, group in workload.groups.items():
        cores = usage[name]
        if group.job_cores > 1:
            reached = first_reaching(cores, group.pledge)
            rows[f"first {group.job_cores}-core start"] = after(first_reaching(cores, 1))
            rows[f"{name} reached its pledge"] = after(reached)
            rows["and from then on met"] = part_met([] if reached is None else cores[reached:], group.pledge)
        if group.is_capped:
            rows["worst overshoot of the hard quota"] = f"{max(0, max(cores) - group.pledge)} cores"
    return rows
