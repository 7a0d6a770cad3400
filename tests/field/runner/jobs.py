"""Links one job's derivatives through a library, and has the judge try them."""

import filecmp
import json
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from .commands import Cost, Failure, run
from .entries import COMPILERS, FIELD
from .libraries import Library

JUDGE = FIELD / "judge"
VALGRIND = ["valgrind", "--quiet", "--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=definite"]


@dataclass(frozen=True)
class Figures:
    link: Cost
    second_link: Cost
    function_seconds: float
    tangent_seconds: float
    gradient_seconds: float
    peak_kibibytes: int
    widest_gap: float


def empty_folder(job: Path, library: Library) -> Path:
    folder = library.source.parent / "jobs" / job.stem
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def link(job: Path, judge: str, library: Library, folder: Path) -> tuple[Cost, Cost]:
    """Leaves the program `job` in the folder. Links it with an empty cache, which makes the derivatives, and again."""
    # The suite tries LAPACK as a large program, so its rules must not stand in for it.
    flags = [*shlex.split(library.flags), "--ad-lapack-source"]
    compiler = [COMPILERS[job.suffix], *flags]
    includes = [f"-I{JUDGE}", *library.include_flags()]
    # The compiler on trial does not build its own judge.
    run(["gcc", "-O1", "-c", JUDGE / judge, "-o", "judge.o"], folder, folder / "compile.log")
    requests = JUDGE / ("requests.f90" if job.suffix == ".f90" else "requests.c")
    for source, output in [(job, "job.o"), (requests, "requests.o")]:
        run([COMPILERS[source.suffix], *flags, *includes, "-c", source, "-o", output], folder, folder / "compile.log")
    inputs = ["judge.o", "job.o", "requests.o", *library.link_inputs(), "-lm"]
    environment = os.environ | {"ADCC_CACHE_DIR": str(folder / "cache")}
    first = run([*compiler, *inputs, "-o", "job"], folder, folder / "link.log", environment)
    second = run([*compiler, *inputs, "-o", "again"], folder, folder / "link.log", environment)
    if not filecmp.cmp(folder / "job", folder / "again", shallow=False):
        raise Failure("the cache changed the program")
    return first, second


def try_job(job: Path, library: Library, with_valgrind: bool) -> Figures:
    folder = empty_folder(job, library)
    costs = link(job, "judge.c", library, folder)
    run(["./job"], folder, folder / "run.log")
    # Fortran's STOP, which is how LAPACK reports an error, exits with 0.
    printed = (folder / "run.log").read_text()
    if not printed.endswith("}\n"):
        raise Failure(f"the job stopped before its verdict:\n{printed}")
    if with_valgrind:
        run([*VALGRIND, "./job", "--brief"], folder, folder / "valgrind.log")
    return Figures(*costs, **json.loads(printed.splitlines()[-1]))
