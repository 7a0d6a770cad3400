"""The command line, and the loop over libraries, flags and jobs."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from .commands import Failure
from .downloads import Unreachable
from .entries import FIELD, Entry, job_name, read_entries
from .jobs import try_job
from .libraries import Library, library_of
from .sweeps import is_sweep, try_sweep
from .table import Row, tables

FLAG_SETS = ["-O2", "-O3", "-O2 -march=native", "-O3 -march=native"]
VALGRIND_FLAGS = "-O2"
FAILED, SKIPPED = "FAILED", "skipped"
SKIPPED_STATUS = 77


def parse_arguments(entries: list[Entry]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Differentiates outside libraries with the adcc and adfc on PATH.")
    add = parser.add_argument
    add("names", nargs="*", metavar="ENTRY[/JOB]", help="what to run (default: everything)")
    add("--flags", action="append", help=f"one set, as --flags='-O1 -g'; may be repeated (default: {FLAG_SETS})")
    add("--no-valgrind", action="store_true", help=f"do not run the jobs at {VALGRIND_FLAGS} under valgrind too")
    add("--keep-libraries", action="store_true", help="reuse libraries that another build of adcc compiled")
    add("--work", type=Path, default=FIELD.parent.parent / "target/field", help="the folder for builds and logs")
    add("--processes", type=int, default=len(os.sched_getaffinity(0)), help="how many compile a library at once")
    arguments = parser.parse_args()
    known = [entry.name for entry in entries] + [job_name(job) for entry in entries for job in entry.jobs]
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"there is no {', '.join(unknown)}; choose from {', '.join(known)}")
    return arguments


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def row_of(job: Path, library: Library, with_valgrind: bool) -> Row:
    name, flags, seconds = job_name(job), library.flags, library.compile_seconds
    if is_sweep(job):
        sweep = try_sweep(job, library)
        for line in sweep.not_right:
            say(line)
        return Row(name, flags, "passed" if sweep.has_passed else FAILED, seconds, sweep=sweep)
    return Row(name, flags, "right, clean" if with_valgrind else "right", seconds, try_job(job, library, with_valgrind))


def try_jobs(entry: Entry, jobs: list[Path], flags: str, arguments: argparse.Namespace) -> Iterator[Row]:
    say(f"{entry.name} {flags}")
    try:
        library = library_of(entry, flags, arguments.work.resolve(), arguments.processes, arguments.keep_libraries)
    except (Unreachable, Failure) as error:
        result = SKIPPED if isinstance(error, Unreachable) else FAILED
        say(f"{result}: {error}")
        yield Row(entry.name, flags, result)
        return
    if library.by_another_adcc:
        say("reusing a library that another build of adcc compiled")
    with_valgrind = flags == VALGRIND_FLAGS and not arguments.no_valgrind
    for job in jobs:
        say(f"{job_name(job)} {flags}")
        try:
            yield row_of(job, library, with_valgrind)
        except Failure as error:
            say(f"{FAILED}: {error}")
            yield Row(job_name(job), flags, FAILED, library.compile_seconds)


def main() -> int:
    entries = read_entries()
    arguments = parse_arguments(entries)
    rows: list[Row] = []
    for entry in entries:
        wanted = arguments.names or [entry.name]
        if jobs := [job for job in entry.jobs if entry.name in wanted or job_name(job) in wanted]:
            for flags in arguments.flags or FLAG_SETS:
                rows += try_jobs(entry, jobs, flags, arguments)
    print(tables(sorted(rows, key=lambda row: row.job)))
    results = {row.result for row in rows}
    return 1 if FAILED in results else SKIPPED_STATUS if SKIPPED in results else 0
