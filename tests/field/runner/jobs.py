"""Links one job's derivatives through a library, and has the judge try them."""

import json
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from .commands import Failure, run
from .entries import COMPILERS, FIELD
from .libraries import Library

JUDGE = FIELD / "judge"
VALGRIND = ["valgrind", "--quiet", "--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=definite"]


@dataclass(frozen=True)
class Figures:
    link_seconds: float
    function_seconds: float
    gradient_seconds: float
    peak_kibibytes: int
    widest_gap: float


def link(job: Path, library: Library, folder: Path) -> float:
    """Leaves the program `job` in the folder, and returns the time of the link, which makes the derivatives."""
    compiler = [COMPILERS[job.suffix], *shlex.split(library.flags)]
    includes = [f"-I{JUDGE}", *library.include_flags()]
    # The compiler on trial does not build its own judge.
    run(["gcc", "-O1", "-c", JUDGE / "judge.c"], folder, folder / "compile.log")
    requests = JUDGE / ("requests.f90" if job.suffix == ".f90" else "requests.c")
    for source, output in [(job, "job.o"), (requests, "requests.o")]:
        command = [COMPILERS[source.suffix], *compiler[1:], *includes, "-c", source, "-o", output]
        run(command, folder, folder / "compile.log")
    inputs = ["judge.o", "job.o", "requests.o", *library.link_inputs(), "-lm"]
    return run([*compiler, *inputs, "-o", "job"], folder, folder / "link.log")


def try_job(job: Path, library: Library, with_valgrind: bool) -> Figures:
    folder = library.source.parent / "jobs" / job.stem
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    link_seconds = link(job, library, folder)
    run(["./job"], folder, folder / "run.log")
    # Fortran's STOP, which is how LAPACK reports an error, exits with 0.
    printed = (folder / "run.log").read_text()
    if not printed.endswith("}\n"):
        raise Failure(f"the job stopped before its verdict:\n{printed}")
    if with_valgrind:
        run([*VALGRIND, "./job", "--brief"], folder, folder / "valgrind.log")
    return Figures(link_seconds, **json.loads(printed.splitlines()[-1]))
