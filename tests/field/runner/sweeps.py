"""Links a sweep, runs it, and counts the outcomes that it lists."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .commands import Cost, run
from .jobs import empty_folder, link
from .libraries import Library

# As judge/sweep.c spells them.
OUTCOMES = ["right", "stopped", "wrong", "not finite", "crashed", "not judged"]
FAULTS = ["wrong", "not finite", "crashed"]


@dataclass(frozen=True)
class Sweep:
    link: Cost
    counts: Counter[str]
    not_right: list[str]

    @property
    def has_passed(self) -> bool:
        return not any(self.counts[fault] for fault in FAULTS)


def is_sweep(job: Path) -> bool:
    return job.stem == "sweep"


def outcome_of(line: str) -> str:
    return line.split(" | ")[4]


def try_sweep(job: Path, library: Library) -> Sweep:
    folder = empty_folder(job, library)
    cost, _ = link(job, "sweep.c", library, folder)
    listing = folder / "slopes.txt"
    run(["./job", "--list"], folder, listing)
    lines = listing.read_text(errors="replace").splitlines()
    not_right = [line for line in lines if outcome_of(line) in ["stopped", *FAULTS]]
    return Sweep(cost, Counter(map(outcome_of, lines)), not_right)
