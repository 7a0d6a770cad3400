"""The shapes that a function expects, as expressions of its arguments."""

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any, cast

from .errors import ArgumentError
from .signature import Block, Signature

Shapes = Callable[[Sequence[Any]], list[tuple[Any, ...]]]

OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"}


def quotient(a: int, b: int) -> int:
    """As in C and Fortran."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


class Sizes:
    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        # The inputs whose values, and not only shapes, some size depends on.
        self.counts: set[int] = set()

    def translate(self, size: str) -> str:
        """Python over the list `v` of the inputs."""
        slots = {block.name: slot for slot, block in enumerate(self.signature.inputs)}
        # An argument may be named like one of Python's keywords.
        numbered = re.sub(
            r"(?<![\w.])[A-Za-z_][\w.]*(?![\w.(=])",
            lambda name: f"_{slots[name[0]]}" if name[0] in slots else "unknown",
            size.replace("->", ".").strip(),
        )
        try:
            return self.code(ast.parse(numbered, mode="eval").body)
        except (SyntaxError, ValueError):
            raise ArgumentError(f"the size `{size}` is not a formula of the integers in {self.signature}") from None

    def integer(self, name: str, is_scalar: bool) -> str:
        block = self.signature.inputs[slot := int(name[1:])]
        if block.dtype.kind not in "iu" or (is_scalar and block.shape):
            raise ValueError
        self.counts.add(slot)
        return f"v[{slot}].item"

    def code(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(int(value)):
                return str(value)
            case ast.Name(name):
                return f"{self.integer(name, True)}()"
            case ast.Subscript(ast.Name(name), index):
                return f"{self.integer(name, False)}({self.code(index)})"
            case ast.UnaryOp(ast.USub(), operand):
                return f"(-{self.code(operand)})"
            case ast.BinOp(left, ast.Div(), right):
                return f"quotient({self.code(left)}, {self.code(right)})"
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return f"({self.code(left)} {OPERATORS[type(operator)]} {self.code(right)})"
            case ast.Call(ast.Name("int"), [value], []):
                return self.code(value)
            case ast.Call(ast.Name("min" | "max" | "abs" as function), values, []):
                return f"{function}({', '.join(map(self.code, values))})"
            case ast.Call(ast.Name("len"), [ast.Name(name)], []):
                return f"len(v[{int(name[1:])}])"
            case ast.Call(ast.Name("size"), [ast.Name(name)], []):
                return f"v[{int(name[1:])}].size"
            case ast.Call(ast.Name("size"), [ast.Name(name)], [ast.keyword("dim", ast.Constant(int(dimension)))]):
                return f"v[{int(name[1:])}].shape[{dimension - 1}]"
        raise ValueError

    def known(self, size: str | None) -> str | None:
        """Fortran's may depend on what Python cannot see, such as a module's variable."""
        try:
            return size and self.translate(size)
        except ArgumentError:
            return None

    def shapes(self, blocks: Sequence[Block]) -> Shapes:
        """Computes their shapes from the inputs, with None for a size that is not known."""
        tuples = ("(" + "".join(f"{self.known(size)}, " for size in block.shape or ()) + ")" for block in blocks)
        return cast(Shapes, eval(f"lambda v: [{', '.join(tuples)}]", {"quotient": quotient}))
