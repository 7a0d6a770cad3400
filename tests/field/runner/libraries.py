"""Builds an entry's library with its own build system, or finds that an earlier build still serves."""

import functools
import json
import os
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

from .commands import Failure, run
from .downloads import archive_of, sha256_of
from .entries import COMPILERS, Entry


@dataclass(frozen=True)
class Library:
    entry: Entry
    flags: str
    source: Path
    compile_seconds: float
    by_another_adcc: bool

    def include_flags(self) -> list[str]:
        return [f"-I{self.source / folder}" for folder in self.entry.includes]

    def link_inputs(self) -> list[str | Path]:
        files = [path for pattern in self.entry.libraries for path in sorted(self.source.glob(pattern))]
        return ["-Wl,--start-group", *files, "-Wl,--end-group"]


@functools.cache
def commands_checksums() -> list[str]:
    adcc = shutil.which("adcc")
    if adcc is None:
        raise Failure("adcc is not on PATH")
    return [sha256_of(Path(adcc).resolve().with_name(name)) for name in [*COMPILERS.values(), "adcc-engine"]]


def require_unchanged(archive: Path, source: Path) -> None:
    with tarfile.open(archive) as members:
        for member in members:
            if member.isfile() and (original := members.extractfile(member)):
                path = source / member.name.partition("/")[2]
                if not path.exists() or path.read_bytes() != original.read():
                    raise Failure(f"the build changed {path}")


def build(entry: Entry, flags: str, source: Path, processes: int) -> float:
    archive = archive_of(entry)
    folder = source.parent
    shutil.rmtree(folder, ignore_errors=True)
    source.mkdir(parents=True)
    run(["tar", "--extract", "--no-same-owner", "--strip-components=1", "--file", archive], source, folder / "tar.log")
    environment = os.environ | {"FLAGS": flags, "MAKEFLAGS": f"-j{processes}"}
    seconds = run(["sh", "-ec", entry.build], source, folder / "build.log", environment).seconds
    require_unchanged(archive, source)
    return seconds


def library_of(entry: Entry, flags: str, work: Path, processes: int, keep_libraries: bool) -> Library:
    folder = work / (entry.name + "".join(letter if letter.isalnum() else "-" for letter in flags))
    source, stamp_file = folder / "source", folder / "built.json"
    recipe = [entry.sha256, entry.build, flags]
    if stamp_file.exists():
        stamp = json.loads(stamp_file.read_text())
        by_another_adcc = stamp["commands"] != commands_checksums()
        if stamp["recipe"] == recipe and (keep_libraries or not by_another_adcc):
            return Library(entry, flags, source, stamp["seconds"], by_another_adcc)
    commands = commands_checksums()
    seconds = build(entry, flags, source, processes)
    stamp_file.write_text(json.dumps({"recipe": recipe, "commands": commands, "seconds": seconds}))
    return Library(entry, flags, source, seconds, by_another_adcc=False)
