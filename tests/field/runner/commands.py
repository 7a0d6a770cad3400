"""Runs a command into a log, and measures its processor time."""

import resource
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

# A limit on each process's own time ends a hang, and does not mind a busy machine.
PROCESSOR_SECONDS_LIMIT = 900
SHOWN_LINES = 20


class Failure(Exception):
    """Something is wrong, as opposed to missing from this machine."""


def limit_processor_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS_LIMIT, PROCESSOR_SECONDS_LIMIT))


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: Sequence[str | Path], folder: Path, log: Path, environment: Mapping[str, str] | None = None) -> float:
    """Returns the seconds that the command and its children took."""
    before = children_seconds()
    with log.open("w") as output:
        status = subprocess.call(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=limit_processor_time,
        )
    if status != 0:
        ending = f"was ended by signal {-status}" if status < 0 else f"exited with {status}"
        last_lines = log.read_text(errors="replace").splitlines()[-SHOWN_LINES:]
        raise Failure("\n".join([f"{Path(command[0]).name} {ending}; the end of {log}:", *last_lines]))
    return children_seconds() - before
