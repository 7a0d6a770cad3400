"""The package's own compiled part, `native/host.c`, and the loading of libraries that use it."""

import ctypes
import functools
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import cache, tools
from .errors import Error, reported

NATIVE = Path(__file__).with_name("native")
WRAPPED = ("exit", "__assert_fail", "_FortranAStopStatement", "_FortranAStopStatementText")

# Held while anything is built or loaded, so that a process has one copy of each library.
BUILDING = threading.RLock()

Entry = Callable[[list[Any]], None]


def shared_library(folder: Path) -> list[str | Path]:
    """The flags that link a build's library. Others find it by its name once it is loaded, wherever it lies."""
    return ["-shared", "-fPIC", f"-Wl,-soname,adcc-{folder.name}.so", "-o", folder / cache.LIBRARY]


def opened(folder: Path) -> ctypes.PyDLL:
    try:
        return ctypes.PyDLL(str(folder / cache.LIBRARY))
    except OSError as error:
        raise Error(f"cannot load the compiled model: {error}") from None


def build_native(command: str, name: str, flags: Sequence[str | Path]) -> Path:
    def build(folder: Path) -> list[Path]:
        tools.run(command, "-O2", NATIVE / name, *flags, *shared_library(folder))
        return [NATIVE / name]

    return cache.built((name, flags), build)


def address(library: ctypes.CDLL, name: str) -> int:
    return ctypes.cast(library[name], ctypes.c_void_p).value or 0


class Host:
    def __init__(self) -> None:
        folder = build_native("adcc", "host.c", [])
        library = opened(folder)
        library.adcc_python_start.restype = ctypes.py_object
        self.invoke: Callable[[int, list[Any]], bytes | None] = library.adcc_python_start()
        self.link_flags = [str(folder / cache.LIBRARY), *(f"-Wl,--wrap={name}" for name in WRAPPED)]
        self.pull_back = self.entry(address(library, "adcc_python_pull_back"))
        self.release = self.entry(address(library, "adcc_python_release"))
        self.free_sparse = self.entry(address(library, "adcc_python_free_sparse"))

    def entry(self, function: int) -> Entry:
        """Calls a `void function(void **slots)` on the memory of each slot."""
        invoke = self.invoke

        def call(slots: list[Any]) -> None:
            if message := invoke(function, slots):
                raise reported(message.decode(errors="replace"))

        return call


_host = functools.cache(Host)


def host() -> Host:
    with BUILDING:
        return _host()
