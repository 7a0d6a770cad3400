"""`load`, and the functions that it finds."""

import difflib
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import sources
from .debug_info import signature_of
from .errors import ArgumentError, Error
from .function import Function
from .library import Library, Recipe


class NameMissing(Error, AttributeError, KeyError):
    __str__ = Exception.__str__


class Model:
    """The functions of some files, as attributes. `model["module.name"]` and `model[symbol]` tell alike names apart."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._functions: dict[str, Function] = {}
        self._named: dict[str, list[dict[str, Any]]] = {}
        for facts in library.facts["functions"]:
            if None not in facts["scopes"]:
                for name in {facts["name"], ".".join([*reversed(facts["scopes"]), facts["name"]]), facts["symbol"]}:
                    self._named.setdefault(name, []).append(facts)

    def __getitem__(self, name: str) -> Function:
        spelt = name.replace("::", ".")
        in_any_case = [facts for facts in self._named.get(spelt.lower(), []) if "Fortran" in facts["language"]]
        found = self._named.get(spelt, in_any_case)
        found = [facts for facts in found if facts["symbol"] == name] or found
        if not found:
            hints = "".join(f"; is it `{near}`?" for near in difflib.get_close_matches(name, dir(self), 1))
            raise NameMissing(f"the model has no function `{name}` that is neither static nor inline{hints}")
        if len(found) > 1:
            choices = " or ".join(f"model[{facts['symbol']!r}]" for facts in found)
            raise NameMissing(f"the model has several functions `{name}`; write {choices}")
        symbol = found[0]["symbol"]
        if symbol not in self._functions:
            self._functions[symbol] = Function(self._library, signature_of(found[0]))
        return self._functions[symbol]

    def __getattr__(self, name: str) -> Function:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]

    def __dir__(self) -> list[str]:
        return sorted({facts["name"] for found in self._named.values() for facts in found})

    def __repr__(self) -> str:
        return f"<adcc.Model with {', '.join(dir(self)) or 'no functions'}>"


def load(
    *files: str | os.PathLike[str],
    source: str | None = None,
    language: str | None = None,
    flags: str | Iterable[str | os.PathLike[str]] = (),
) -> Model:
    """Compiles and loads C, C++ and Fortran sources, and objects or archives that adcc compiled.

    `source` is the text of one more file, in C unless `language` says "c++" or "fortran". `flags` go to the compiler
    and the linker, after `-O2`.
    """
    paths = tuple(Path(file).absolute() for file in files)
    if not paths and source is None:
        raise ArgumentError("load needs a file, or source=")
    for path in paths:
        if not path.is_file():
            raise Error(f"there is no file {path}")
    words = shlex.split(flags) if isinstance(flags, str) else [os.fspath(flag) for flag in flags]
    return Model(Library(Recipe(paths, source, language and sources.named_language(language), tuple(words))))
