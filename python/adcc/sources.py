"""Compiles one source file, and finds the files that it read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import fortran, tools
from .errors import ArgumentError

COMMANDS = {"c": "adcc", "c++": "adcxx", "fortran": "adfc"}
SUFFIXES = {
    "c": (".c",),
    "c++": (".cpp", ".cc", ".cxx", ".c++"),
    "fortran": (".f90", ".f", ".for", ".f77", ".f95", ".f03", ".f08", ".f18"),
}
COMPILED = (".o", ".a")


@dataclass
class Findings:
    inputs: list[Path] = field(default_factory=list)
    procedures: list[fortran.Procedure] = field(default_factory=list)


def is_shared_library(path: Path) -> bool:
    return ".so" in path.suffixes


def named_language(name: str) -> str:
    language = {"cpp": "c++", "cxx": "c++"}.get(name.lower(), name.lower())
    if language not in COMMANDS:
        raise ArgumentError(f"the language is 'c', 'c++' or 'fortran', not {name!r}")
    return language


def language_of(path: Path, named: str | None) -> str | None:
    """None for what is compiled already."""
    if path.suffix.lower() in COMPILED or is_shared_library(path):
        return None
    suffix = ".cpp" if path.suffix == ".C" else path.suffix.lower()
    if language := named or next((name for name, suffixes in SUFFIXES.items() if suffix in suffixes), None):
        return language
    raise ArgumentError(f"the name of {path} does not tell its language; pass language='c', 'c++' or 'fortran'")


def prerequisites(rules: Path) -> list[Path]:
    """Those of the first rule in a file for make."""
    rule = rules.read_text(errors="surrogateescape").replace("\\\n", " ").partition("\n")[0].partition(": ")[2]
    words = re.findall(r"(?:\\[ #]|\S)+", rule)
    return [Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)).absolute() for word in words]


def compile_to(output: Path, source: Path, language: str, flags: Sequence[str]) -> Findings:
    # Signatures come from debug information.
    common = ["-O2", *flags, "-g", "-fPIC"]
    if language != "fortran":
        rules = output.with_suffix(".d")
        listing: list[str | Path] = ["-MD", "-MT", "object", "-MF", rules]
        tools.run(COMMANDS[language], *common, *listing, "-c", "-x", language, source, "-o", output)
        return Findings(prerequisites(rules))
    form = [] if source.suffix.lower() in SUFFIXES["fortran"] else ["-x", "f95"]
    common += ["-module-dir", str(output.parent), *form, str(source)]
    tools.run("adfc", *common, "-c", "-o", output)
    front_end = fortran.FrontEnd(common)
    return Findings(front_end.inputs(), front_end.procedures())
