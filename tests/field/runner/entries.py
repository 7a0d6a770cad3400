"""Reads the folders that describe the libraries."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

FIELD = Path(__file__).resolve().parent.parent
COMPILERS = {".c": "adcc", ".cpp": "adcxx", ".f90": "adfc"}


@dataclass(frozen=True)
class Entry:
    """A folder, and the keys of its entry.toml."""

    folder: Path
    sha256: str
    build: str
    libraries: list[str]
    includes: list[str] = field(default_factory=list)
    debian: str = ""
    pypi: str = ""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def jobs(self) -> list[Path]:
        return sorted(path for path in self.folder.iterdir() if path.suffix in COMPILERS)


def read_entries() -> list[Entry]:
    return [Entry(path.parent, **tomllib.loads(path.read_text())) for path in sorted(FIELD.glob("*/entry.toml"))]


def job_name(job: Path) -> str:
    return f"{job.parent.name}/{job.stem}"
