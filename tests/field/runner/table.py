"""The results, as Markdown tables."""

from dataclasses import dataclass

from .jobs import Figures
from .sweeps import OUTCOMES, Sweep

HEADINGS = [
    "Job",
    "Flags",
    "Result",
    "Compile library",
    "Link",
    "Its wall time",
    "Its memory",
    "Link again",
    "Function",
    "Forward / function",
    "Gradient / function",
    "Peak memory",
    "Gap",
]
SWEEP_HEADINGS = ["Sweep", "Flags", "Result", "Compile library", "Link", *map(str.capitalize, OUTCOMES)]


@dataclass(frozen=True)
class Row:
    job: str
    flags: str
    result: str
    compile_seconds: float | None = None
    figures: Figures | None = None
    sweep: Sweep | None = None

    def cells(self) -> list[str]:
        cells = [self.job, self.flags, self.result]
        if self.compile_seconds is not None:
            cells.append(f"{self.compile_seconds:.0f} s")
        if figures := self.figures:
            cells += [
                f"{figures.link.seconds:.1f} s",
                f"{figures.link.wall_seconds:.1f} s",
                f"{figures.link.kibibytes / 1024:.0f} MiB",
                f"{figures.second_link.seconds:.1f} s",
                f"{figures.function_seconds * 1000:.2g} ms",
                f"{figures.tangent_seconds / figures.function_seconds:.1f}",
                f"{figures.gradient_seconds / figures.function_seconds:.1f}",
                f"{figures.peak_kibibytes / 1024:.0f} MiB",
                f"{figures.widest_gap:.0e}",
            ]
        if sweep := self.sweep:
            cells += [f"{sweep.link.seconds:.1f} s", *(str(sweep.counts[outcome]) for outcome in OUTCOMES)]
        return cells


def table(headings: list[str], rows: list[Row]) -> str:
    lines = [headings, ["---"] * len(headings), *(row.cells() for row in rows)]
    lines = [line + [""] * (len(headings) - len(line)) for line in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def tables(rows: list[Row]) -> str:
    jobs, sweeps = [row for row in rows if not row.sweep], [row for row in rows if row.sweep]
    return "\n\n".join(table(headings, part) for headings, part in [(HEADINGS, jobs), (SWEEP_HEADINGS, sweeps)] if part)
