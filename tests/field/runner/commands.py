"""Runs a command into a log, and measures what it costs."""

import os
import resource
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# A limit on each process's own time ends a hang, and does not mind a busy machine.
PROCESSOR_SECONDS_LIMIT = 900
SHOWN_LINES = 20


class Failure(Exception):
    """Something is wrong, as opposed to missing from this machine."""


@dataclass(frozen=True)
class Cost:
    """Of a command and its children. The memory is that of the largest."""

    seconds: float
    wall_seconds: float
    kibibytes: int


def run(command: Sequence[str | Path], folder: Path, log: Path, environment: Mapping[str, str] | None = None) -> Cost:
    start = time.monotonic()
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    resource.prlimit(process.pid, resource.RLIMIT_CPU, (PROCESSOR_SECONDS_LIMIT, PROCESSOR_SECONDS_LIMIT))
    _, ending_bits, usage = os.wait4(process.pid, 0)
    status = process.returncode = os.waitstatus_to_exitcode(ending_bits)
    if status != 0:
        ending = f"was ended by signal {-status}" if status < 0 else f"exited with {status}"
        last_lines = log.read_text(errors="replace").splitlines()[-SHOWN_LINES:]
        raise Failure("\n".join([f"{Path(command[0]).name} {ending}; the end of {log}:", *last_lines]))
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss)
