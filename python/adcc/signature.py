"""What a function takes and gives, as trees whose leaves are blocks of numbers.

Generated code puts structs and containers together from their blocks. So Python, JAX and the derivative itself see
plain arrays and nothing else.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal

import numpy as np

# An expression for each dimension, or None where any size is allowed.
Shape = tuple[str | None, ...]


class Role(Enum):
    INPUT = auto()
    OUTPUT = auto()
    UPDATE = auto()


class Form(Enum):
    """How the function gets a block."""

    VALUE = auto()
    POINTER = auto()
    HANDLE = auto()  # an address that Python only passes on
    DESCRIPTOR = auto()  # Fortran's, for an assumed shape
    VECTOR = auto()
    SPAN = auto()
    STRING = auto()  # C's
    CHARACTER = auto()  # Fortran's, with its length after the last argument


@dataclass(frozen=True, kw_only=True)
class Part:
    name: str  # `p.k` for a member
    role: Role = Role.INPUT
    is_indirect: bool = False  # the function gets the address of what `form` says


@dataclass(frozen=True, kw_only=True)
class Block(Part):
    dtype: np.dtype[Any]
    form: Form
    shape: Shape | None = ()  # None where nothing is known
    order: Literal["C", "F"] = "C"
    may_be_written: bool = False
    is_optional: bool = False

    @cached_property
    def has_reals(self) -> bool:
        return holds_reals(self.dtype)

    @property
    def needs_extents(self) -> bool:
        return self.form in (Form.DESCRIPTOR, Form.VECTOR, Form.SPAN, Form.CHARACTER)


@dataclass(frozen=True, kw_only=True)
class Struct(Part):
    members: tuple["Node", ...]
    as_array: Block | None = None  # behind a pointer, there may be many


Node = Block | Struct


def holds_reals(dtype: np.dtype[Any]) -> bool:
    return any(holds_reals(dtype[name].base) for name in dtype.names) if dtype.names else dtype.kind in "fc"


def member_name(node: Node) -> str:
    return node.name.rpartition(".")[2]


def blocks_of(*nodes: Node) -> Iterator[Block]:
    for node in nodes:
        yield from blocks_of(*node.members) if isinstance(node, Struct) else [node]


def changed_parts(*nodes: Node) -> Iterator[Node]:
    for node in nodes:
        if node.role is not Role.INPUT:
            yield node
        elif isinstance(node, Struct):
            yield from changed_parts(*node.members)


def tree(node: Node, leaf: Callable[[Block], Any], only_reals: bool = False) -> Any:
    """A dict for each struct. What has no derivative is left out of it, or None alone, if `only_reals`."""
    if isinstance(node, Block):
        return leaf(node) if node.has_reals or not only_reals else None
    kept = [it for it in node.members if not only_reals or any(block.has_reals for block in blocks_of(it))]
    return {member_name(member): tree(member, leaf, only_reals) for member in kept}


def alone_or_tuple(values: list[Any]) -> Any:
    return tuple(values) if len(values) > 1 else values[0] if values else None


@dataclass(frozen=True)
class Signature:
    name: str
    symbol: str
    parameters: tuple[Node, ...]
    returned: Node | None
    is_declared: bool = False  # by the user

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return (self.returned, *self.parameters) if self.returned else self.parameters

    @cached_property
    def arguments(self) -> list[Node]:
        """What a caller passes."""
        return [node for node in self.parameters if node.role is not Role.OUTPUT]

    @cached_property
    def results(self) -> list[Node]:
        """What a caller gets."""
        return list(changed_parts(*self.nodes))

    @cached_property
    def inputs(self) -> list[Block]:
        return [block for block in blocks_of(*self.nodes) if block.role is not Role.OUTPUT]

    @cached_property
    def outputs(self) -> list[Block]:
        return [block for block in blocks_of(*self.nodes) if block.role is Role.OUTPUT]

    @cached_property
    def blocks(self) -> list[Block]:
        """In the order of a call's slots. The next slot holds extents, and shadows follow it."""
        return self.inputs + self.outputs

    @cached_property
    def slot_of(self) -> dict[str, int]:
        return {block.name: slot for slot, block in enumerate(self.blocks)}

    @cached_property
    def real_results(self) -> tuple[int, ...]:
        return self.real_slots(*self.results)

    @property
    def help_for_outputs(self) -> str:
        """Empty unless the function seems to have one that nobody has named."""
        written = [it.name for it in self.inputs if it.may_be_written and it.has_reals and it.role is Role.INPUT]
        return f"; name its outputs, as in .declare(outputs={{{written[-1]!r}: size}})" if written else ""

    def real_slots(self, *nodes: Node) -> tuple[int, ...]:
        return tuple(self.slot_of[block.name] for block in blocks_of(*nodes) if block.has_reals)

    def marked(self, wanted: tuple[int, ...]) -> tuple[int, ...]:
        """The slots that have shadows, when derivatives by these inputs are wanted."""
        return tuple(dict.fromkeys(wanted + self.real_results))

    def __str__(self) -> str:
        def spelt(node: Node) -> str:
            if isinstance(node, Struct):
                return f"{member_name(node)}: {{{', '.join(map(spelt, node.members))}}}"
            sizes = "..." if node.shape is None else ", ".join(size or ":" for size in node.shape)
            kind = {Form.HANDLE: "address", Form.STRING: "str", Form.CHARACTER: "str"}.get(node.form)
            return f"{member_name(node)}: {kind or str(node.dtype) + (f'[{sizes}]' if sizes else '')}"

        results = ", ".join(map(spelt, self.results)) or "None"
        return f"{self.name}({', '.join(map(spelt, self.arguments))}) -> {results}"
