"""Keeps what has been compiled, across runs.

Each build has a folder that never changes. A manifest names it, with a digest of every file that the build read. The
manifest is written last and at once, so processes may share the cache, and may be killed.
"""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from . import tools
from .errors import Error

# Every build ends in this file.
LIBRARY = "library.so"
SECONDS_KEPT_UNUSED = 30 * 24 * 3600


def built(recipe: object, build: Callable[[Path], Iterable[Path]]) -> Path:
    """The folder that `build` filled for this recipe. It returns the files that it read."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "adcc" / "python"
    makers = [tools.engine(), *sorted(Path(__file__).parent.glob("*.py"))]
    stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, makers)]
    manifest = root / f"{hashlib.sha256(ascii((recipe, stamps)).encode()).hexdigest()[:32]}.json"
    if folder := current(manifest):
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{manifest.stem}-", dir=root))
    except OSError as error:
        raise Error(f"cannot write to {root}: {error.strerror}; set XDG_CACHE_HOME to another folder") from None
    drop_unused(root)
    start = folder.stat().st_ctime_ns
    try:
        # A file that changed during the build matches no digest.
        inputs = {str(path): digest(path) if path.stat().st_ctime_ns <= start else "" for path in build(folder)}
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    draft = folder / "manifest"
    draft.write_text(json.dumps({"folder": folder.name, "inputs": inputs}))
    draft.replace(manifest)
    return folder


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def current(manifest: Path) -> Path | None:
    try:
        facts = json.loads(manifest.read_bytes())
        folder = manifest.with_name(facts["folder"])
        if not (folder / LIBRARY).exists() or any(digest(Path(path)) != was for path, was in facts["inputs"].items()):
            return None
    except (OSError, ValueError, KeyError):
        return None
    with contextlib.suppress(OSError):
        manifest.touch()
        os.utime(folder)
    return folder


def drop_unused(root: Path) -> None:
    for entry in root.iterdir():
        with contextlib.suppress(OSError):
            if entry.stat().st_mtime < time.time() - SECONDS_KEPT_UNUSED:
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry)
