"""Makes the slots of a call from its arguments: the inputs, checked, then zeroed outputs, then extents."""

from collections.abc import Mapping, Sequence
from operator import call
from typing import Any

import numpy as np

from .convert import converter, is_given, leaves
from .errors import ArgumentError
from .signature import Block, Form, Signature, Struct
from .sizes import Sizes

Slots = list[Any]


class Binder:
    def __init__(self, signature: Signature) -> None:
        self.signature, self.sizes = signature, Sizes(signature)
        self.converters = [converter(block) for block in signature.inputs]
        has_structs = any(isinstance(node, Struct) for node in signature.arguments)
        self.plain_count = -1 if has_structs else len(signature.arguments)
        self.checked = [slot for slot, block in enumerate(signature.inputs) if block.shape]
        self.shapes = self.sizes.shapes([signature.inputs[slot] for slot in self.checked] + signature.outputs)
        self.with_extents = [slot for slot, block in enumerate(signature.blocks) if block.needs_extents]
        self.unsized = [
            block.name
            for block in signature.outputs
            if block.shape is None or not all(map(self.sizes.known, block.shape))
        ]

    def flatten(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
        """The value of each input block."""
        nodes = self.signature.arguments
        rest = {node.name: node for node in nodes[len(arguments) :]}
        if len(arguments) > len(nodes):
            raise ArgumentError(f"{len(arguments)} arguments are too many for {self.signature}")
        if others := keywords.keys() - rest:
            raise ArgumentError(f"`{min(others)}` is given twice, or is not an argument of {self.signature}")
        for name, node in rest.items():
            if name not in keywords and not (isinstance(node, Block) and node.is_optional):
                raise ArgumentError(f"`{name}` is missing in this call of {self.signature}")
        values = [*arguments, *map(keywords.get, rest)]
        return [leaf for node, value in zip(nodes, values, strict=True) for leaf in leaves(node, value, is_given)]

    def bind(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Slots:
        if keywords or len(arguments) != self.plain_count:
            arguments = self.flatten(arguments, keywords)
        return self.bind_leaves(arguments)

    def bind_leaves(self, values: Sequence[Any]) -> Slots:
        slots: Slots = [*map(call, self.converters, values)]
        for block, shape in zip(self.signature.outputs, self.output_shapes(slots)):
            slots.append(np.zeros(shape, block.dtype, block.order))
        slots.append(self.extents(slots) if self.with_extents else None)
        return slots

    def extents(self, arrays: Sequence[Any]) -> Any:
        ranks = ((arrays[slot], len(self.signature.blocks[slot].shape or ())) for slot in self.with_extents)
        return np.array([size for it, rank in ranks for size in ((0,) * rank if it is None else it.shape)], np.int64)

    def output_shapes(self, inputs: Sequence[Any]) -> list[tuple[int, ...]]:
        """Checks those of the inputs first."""
        if self.unsized:
            name = self.unsized[0]
            raise ArgumentError(
                f"the size of `{name}` is not known in {self.signature}; use .declare(outputs={{{name!r}: size}})"
            )
        try:
            shapes = self.shapes(inputs)
        except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
            raise ArgumentError(f"these arguments give no sizes for {self.signature}: {error}") from None
        for slot in self.checked:
            array, shape = inputs[slot], shapes.pop(0)
            if array is not None and array.shape != shape:
                self.require_fit(self.signature.inputs[slot], array, shape)
        # A negative size makes an empty array, as in Fortran.
        return [shape and tuple(max(size, 0) for size in shape) for shape in shapes]

    def require_fit(self, block: Block, array: Any, shape: tuple[int | None, ...]) -> None:
        # A flat array may be given with more dimensions.
        found = (array.size,) if len(shape) == 1 and not block.needs_extents else array.shape
        if len(found) == len(shape) and all(
            it is None or max(it, 0) == size for it, size in zip(shape, found, strict=True)
        ):
            return
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        what = "length" if block.form is Form.CHARACTER else "shape"
        raise ArgumentError(f"`{block.name}` has the {what} {array.shape}, but needs ({wanted}) in {self.signature}")
