"""Adds to a signature what only its user knows: which arguments are outputs, and how long arrays are."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from .errors import ArgumentError
from .signature import Block, Form, Node, Role, Shape, Signature, Struct
from .sizes import Sizes

Size = int | str | Sequence[int | str | None] | None


def with_role(node: Node, role: Role) -> Node:
    if isinstance(node, Struct):
        node = replace(node, members=tuple(with_role(member, role) for member in node.members))
    return replace(node, role=role)


def as_handle(name: str) -> Block:
    return Block(name=name, dtype=np.dtype(np.uintp), form=Form.HANDLE)


def shape_of(size: Size) -> Shape | None:
    if size is None:
        return None
    return tuple(None if it is None else str(it) for it in (size if isinstance(size, tuple | list) else [size]))


def with_shape(node: Node, shape: Shape | None) -> Node:
    if isinstance(node, Struct):
        if not shape:
            return node
        if not node.as_array:
            raise ArgumentError(f"`{node.name}` cannot be an array: only a pointer to a struct without pointers can")
        return replace(node.as_array, shape=shape, role=node.role)
    if node.form in (Form.POINTER, Form.VECTOR, Form.SPAN) and (not node.needs_extents or len(shape or ()) == 1):
        return replace(node, shape=shape)
    if node.form is Form.DESCRIPTOR and len(shape or ()) == len(node.shape or ()):
        return replace(node, shape=shape)
    if not shape:
        return node
    raise ArgumentError(f"the type of `{node.name}` does not allow the shape {shape}")


def declared(
    signature: Signature, sized: Mapping[Role, Mapping[str, Size]], optional: Iterable[str], handles: Iterable[str]
) -> Signature:
    sizes = {name: (role, shape_of(size)) for role, named in sized.items() for name, size in named.items()}
    optional, handles = set(optional), set(handles)
    unmet = sizes.keys() | optional | handles
    if len(sizes) < sum(map(len, sized.values())):
        raise ArgumentError("an argument is one of an input, an output and an update")

    def amended(node: Node, is_inside_copy: bool) -> Node:
        unmet.discard(node.name)
        is_address = node.is_indirect or (isinstance(node, Block) and node.form not in (Form.VALUE, Form.VECTOR))
        if node.name in sizes:
            role, shape = sizes[node.name]
            if role is not Role.INPUT and is_inside_copy and not is_address:
                raise ArgumentError(f"`{node.name}` is passed by value, so `{signature.name}` cannot change it")
            node = with_shape(with_role(node, node.role if node.name.startswith("return") else role), shape)
        if node.name in optional | handles:
            if isinstance(node, Block) and node.form is Form.POINTER and node.name in optional:
                return replace(node, is_optional=True)
            if node.name in optional or not (
                node.is_indirect or (isinstance(node, Block) and node.form is Form.POINTER)
            ):
                raise ArgumentError(
                    f"`{node.name}` is not a pointer to {'numbers' if node.name in optional else 'data'}"
                )
            return as_handle(node.name)
        if isinstance(node, Struct):
            return replace(node, members=tuple(amended(it, is_inside_copy and not is_address) for it in node.members))
        return node

    parameters = tuple(amended(node, True) for node in signature.parameters)
    returned = signature.returned and amended(signature.returned, False)
    result = replace(signature, parameters=parameters, returned=returned, is_declared=True)
    if unmet:
        raise ArgumentError(f"`{min(unmet)}` is not an argument of {signature}")
    for size in (size for _, shape in sizes.values() for size in shape or () if size):
        Sizes(result).translate(size)
    return result
