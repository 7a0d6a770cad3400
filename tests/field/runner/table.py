"""The results, as a Markdown table."""

from dataclasses import dataclass

from .jobs import Figures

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


@dataclass(frozen=True)
class Row:
    job: str
    flags: str
    result: str
    compile_seconds: float | None = None
    figures: Figures | None = None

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
        return cells + [""] * (len(HEADINGS) - len(cells))


def table(rows: list[Row]) -> str:
    lines = [HEADINGS, ["---"] * len(HEADINGS), *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
