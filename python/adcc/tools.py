"""Finds and runs adcc's commands."""

import functools
import importlib.metadata
import os
import shutil
import subprocess
from pathlib import Path

from .errors import Error, reported

LLVM = 22
OBJCOPY = f"llvm-objcopy-{LLVM}"
INSTALL = f"sudo apt-get install clang-{LLVM} flang-{LLVM} llvm-{LLVM}"
COMPILER_BEHIND = {"adcc": f"clang-{LLVM}", "adcxx": f"clang++-{LLVM}", "adfc": f"flang-{LLVM}"}


@functools.cache
def engine() -> Path:
    """The one that pip installed with this package. In a checkout, the one on PATH."""
    for package in importlib.metadata.distributions(name="adcc"):
        for file in package.files or ():
            if file.name == "adcc-engine":
                return Path(file.locate()).resolve()
    if found := shutil.which("adcc-engine"):
        return Path(found).resolve()
    raise Error("adcc's commands are not on PATH; install the package with pip, which brings them")


def run(command: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    needed = COMPILER_BEHIND.get(command, command)
    if not shutil.which(needed):
        raise Error(f"adcc needs LLVM {LLVM}, and {needed} is not on PATH. To install it, run:\n    {INSTALL}")
    program = engine().with_name(command) if command in COMPILER_BEHIND else command
    # The linker's warnings are read, so they must be in English.
    environment = os.environ | {"LANGUAGE": "C"}
    finished = subprocess.run(
        [program, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="surrogateescape",
        env=environment,
        check=False,
    )
    if finished.returncode:
        raise reported(finished.stderr or f"{command} ended with status {finished.returncode}")
    return finished
