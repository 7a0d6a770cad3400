"""Asks flang for what debug information leaves out: the intents and shapes of arguments, and the files that it read."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from . import tools


class Dummy(TypedDict):
    attributes: list[str]
    shape: list[Any]


@dataclass
class Procedure:
    path: list[str]  # its module, if it has one, and its name
    bind_name: str | None = None
    dummies: dict[str, Dummy] = field(default_factory=dict)  # with the result


SCOPE = re.compile(r" *\w+ scope: ?([\w$]*)")
BOUND = re.compile(r" *([\w$]+) \(\w+\): HostAssoc .* bindName:(\S+)")
DUMMY = re.compile(r" *([\w$]+)((?:, [A-Z_()]+)*)[^:]*: ObjectEntity (?:dummy|funcResult) type: \S+(?: shape: (\S+))?")


class FrontEnd:
    def __init__(self, arguments: Sequence[str]) -> None:
        commands = tools.run("adfc", "-###", "-fsyntax-only", *arguments).stderr
        self.words = shlex.split(next(line for line in commands.splitlines() if '"-fc1"' in line))

    def dump(self, action: str) -> str:
        return tools.run(*(action if word == "-fsyntax-only" else word for word in self.words)).stdout

    def inputs(self) -> list[Path]:
        sources = re.findall(r"^SourceFile '(.*)'$", self.dump("-fdebug-dump-provenance"), re.MULTILINE)
        folders = [".", *(after for word, after in zip(self.words, self.words[1:], strict=False) if word == "-I")]
        modules = [module for folder in folders for module in Path(folder).glob("*.mod")]
        return [Path(path).absolute() for path in [*sources, *modules]]

    def procedures(self) -> list[Procedure]:
        found: list[Procedure] = []
        scopes: list[Procedure] = []
        for line in self.dump("-fdebug-dump-symbols").splitlines():
            depth = (len(line) - len(line.lstrip())) // 2
            if scope := SCOPE.match(line):
                found.append(Procedure([*scopes[depth - 1].path, scope[1]] if depth else []))
                scopes[depth:] = found[-1:]
            elif dummy := DUMMY.match(line):
                facts = Dummy(attributes=dummy[2].split(", ")[1:], shape=outer_parts(dummy[3] or "", ","))
                scopes[depth - 1].dummies[dummy[1]] = facts
            elif (bound := BOUND.match(line)) and [bound[1]] == scopes[depth - 1].path[-1:]:
                scopes[depth - 1].bind_name = bound[2]
        return found


def amend(functions: list[dict[str, Any]], procedures: Iterable[Procedure]) -> None:
    """Adds their dummies to what debug information says, and the source names of those with `bind(c)`."""
    by_path = {(*reversed(it["scopes"]), it["name"]): it for it in functions if "Fortran" in it["language"]}
    for procedure in procedures:
        facts = by_path.get((procedure.bind_name,) if procedure.bind_name else tuple(procedure.path))
        # An interface to the procedure may have other names for its arguments.
        if facts and "dummies" not in facts and set(facts["names"].values()) <= procedure.dummies.keys():
            name, *scopes = reversed(procedure.path)
            facts |= {"name": name, "scopes": scopes, "dummies": with_extents(procedure.dummies)}


def outer_parts(text: str, separator: str) -> list[str]:
    """Splits where no bracket is open."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts if text else []


def without_kinds(bounds: str) -> str:
    return re.sub(r"\b(\d+)_\d+|,kind=\w+", r"\1", bounds).replace("%", ".")


def with_extents(dummies: dict[str, Dummy]) -> dict[str, Dummy]:
    """Turns each `lower:upper` into a size for `sizes.py`, or None where any is allowed."""

    def bound(call: re.Match[str]) -> str:
        side, array, dimension = call.groups()
        if array not in dummies:
            return call[0]
        lower = outer_parts(without_kinds(dummies[array]["shape"][int(dimension) - 1]), ":")[0] or 1
        return f"({lower})" if side == "l" else f"(size({array},dim={dimension})+{lower}-1)"

    def extent(bounds: str) -> str | None:
        lower, *upper = outer_parts(re.sub(r"([lu])bound\((\w+),(?:dim=)?(\d+)\)", bound, without_kinds(bounds)), ":")
        if upper in ([], [""], ["*"]):
            return None
        size = upper[0] if lower == "1" else f"{upper[0]}-({lower})+1"
        return re.sub(r"\bint\(([\w.]+)\)", r"\1", size)

    return {name: Dummy(attributes=it["attributes"], shape=[*map(extent, it["shape"])]) for name, it in dummies.items()}
