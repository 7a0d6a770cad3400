"""A loaded model's code: one shared library with all its functions, and one more for each way of calling one.

The first exports every symbol, also the private ones by which a derivative reaches static variables. The others take
the functions' bodies from its objects, and link to it, so that all of them share one copy of the model's state.
"""

import json
import os
import platform
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import cache, fortran, host, sources, tools
from .errors import Error
from .glue import ENTRY
from .wrapper import quoted

FACTS = "facts.json"
FOR_DERIVATIVES = re.compile(r"--ad-|-O|-m(arch|tune|cpu|avx|fma|sse)|-fveclib")
SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")


@dataclass(frozen=True)
class Recipe:
    files: tuple[Path, ...]
    source: str | None
    language: str | None
    flags: tuple[str, ...]


class Library:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        processor = platform.node() if any(flag.endswith("=native") for flag in recipe.flags) else None
        surroundings = (Path.cwd(), processor, [os.environ.get(name) for name in SEARCH_VARIABLES])
        with host.BUILDING:
            self.folder = cache.built((recipe, surroundings, host.host().link_flags), self.build)
            host.opened(self.folder)
        self.facts: dict[str, Any] = json.loads((self.folder / FACTS).read_bytes())

    def build(self, folder: Path) -> list[Path]:
        objects, findings = self.compile(folder)
        facts = json.loads(tools.run("adcc", "--ad-emit=signatures", "-shared", *objects).stdout)
        fortran.amend(facts["functions"], findings.procedures)
        languages = " ".join(function["language"] for function in facts["functions"])
        has_cxx = "C_plus_plus" in languages
        command = "adfc" if "Fortran" in languages else "adcxx" if has_cxx else "adcc"
        shared = [str(file) for file in self.recipe.files if sources.is_shared_library(file)]
        facts |= {
            "objects": [path.name for path in objects],
            "has_cxx": has_cxx,
            "linker": command,
            "libraries": [*shared, *(["-lstdc++"] if has_cxx else [])],
        }
        (folder / FACTS).write_text(json.dumps(facts))
        return findings.inputs + self.link(folder, facts)

    def compile(self, folder: Path) -> tuple[list[Path], sources.Findings]:
        recipe, findings = self.recipe, sources.Findings([*self.recipe.files])
        language_of_files = recipe.language if recipe.source is None else None
        files = {file: sources.language_of(file, language_of_files) for file in recipe.files}
        if recipe.source is not None:
            language = recipe.language or "c"
            text = folder / f"source{sources.SUFFIXES[language][0]}"
            text.write_text(recipe.source)
            files[text] = language
        outputs = {
            file: folder / f"{index}{'.o' if files[file] else file.suffix}"
            for index, file in enumerate(files)
            if not sources.is_shared_library(file)
        }

        def prepare(file: Path) -> None:
            if language := files[file]:
                found = sources.compile_to(outputs[file], file, language, [*recipe.flags, "-I."])
                findings.inputs += [path for path in found.inputs if not path.is_relative_to(folder)]
                findings.procedures += found.procedures
            else:
                shutil.copyfile(file, outputs[file])
            tools.run(tools.OBJCOPY, "--wildcard", "--set-symbol-visibility=*=default", outputs[file])

        # A Fortran file needs the modules of those before it.
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            others = pool.map(prepare, [file for file in outputs if files[file] != "fortran"])
            for file in outputs:
                if files[file] == "fortran":
                    prepare(file)
            list(others)
        return [*outputs.values()], findings

    def link_flags(self, facts: dict[str, Any]) -> list[str]:
        return ["-Qunused-arguments", *host.host().link_flags, *self.recipe.flags, *facts["libraries"]]

    def link(self, folder: Path, facts: dict[str, Any]) -> list[Path]:
        # A version keeps a name such as `step` or `y1` apart from the C library's.
        (folder / "exports").write_text("ADCC_MODEL { global: *; };")
        words = [
            *("-Wl,--whole-archive", *(folder / name for name in facts["objects"]), "-Wl,--no-whole-archive"),
            *("-Wl,-Bsymbolic,-z,defs,--warn-unresolved-symbols,--no-demangle", *self.link_flags(facts)),
            *(
                "-Xlinker",
                f"--version-script={folder / 'exports'}",
                "-Xlinker",
                f"--dependency-file={folder / 'rules'}",
            ),
            *host.shared_library(folder),
        ]
        warnings = tools.run(facts["linker"], *words).stderr
        undefined = set(re.findall(r"undefined (?:reference to [`']|symbol: )([^'\s]+)", warnings))
        if missing := sorted(undefined.intersection(facts["called"])):
            tools.run(facts["linker"], stand_ins(folder, missing), *words)
        linked = sources.prerequisites(folder / "rules")
        return [path for path in linked if path.suffix in sources.COMPILED and is_users(path, folder)]

    def entry(self, code: str, needs_bodies: bool) -> int:
        """The address of the entry that this C or C++ defines."""
        facts, model = self.facts, self.folder / cache.LIBRARY

        def build(folder: Path) -> list[Path]:
            if not model.exists():
                raise Error(f"{self.folder} has been deleted; load the model again")
            wrapper = folder / ("wrapper.cpp" if facts["has_cxx"] else "wrapper.c")
            wrapper.write_text(code)
            flags = filter(FOR_DERIVATIVES.match, self.recipe.flags)
            tools.run("adcc", "-O2", *flags, "-fPIC", "-c", wrapper, "-o", folder / "wrapper.o")
            bodies = [f"--ad-bodies={self.folder / name}" for name in facts["objects"] if needs_bodies]
            rest = [model, *self.link_flags(facts), *host.shared_library(folder)]
            tools.run(facts["linker"], folder / "wrapper.o", *bodies, *rest)
            return []

        with host.BUILDING:
            return host.address(host.opened(cache.built((self.folder.name, code), build)), ENTRY)


def is_users(path: Path, folder: Path) -> bool:
    return path.exists() and not any(path.resolve().is_relative_to(own) for own in (folder.resolve(), "/usr/lib"))


def stand_ins(folder: Path, missing: Sequence[str]) -> Path:
    """An object that defines these functions as errors, so that the others can be used."""
    lines = ["void adcc_python_missing(const char *);"]
    for index, name in enumerate(map(quoted, missing)):
        lines.append(f"void f{index}(void) __asm__({name}); void f{index}(void) {{ adcc_python_missing({name}); }}")
    (folder / "missing.c").write_text("\n".join(lines))
    tools.run(tools.COMPILER_BEHIND["adcc"], "-fPIC", "-c", folder / "missing.c", "-o", folder / "missing.o")
    return folder / "missing.o"
