"""Turns Python's values into the arrays that a function reads, without loss."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import ArgumentError
from .signature import Block, Form, Node, Role, Struct, blocks_of, member_name

Array = NDArray[Any]


def member(value: Any, name: str, holder: str) -> Any:
    try:
        return value[name] if isinstance(value, Mapping | np.void) else getattr(value, name)
    except (KeyError, ValueError, AttributeError):
        is_many = isinstance(value, list | np.ndarray)
        help_ = f"; for an array of structs, use .declare(inputs={{{holder!r}: size}})" if is_many else ""
        raise ArgumentError(f"`{holder}` is a struct, and needs a key or an attribute `{name}`{help_}") from None


def leaves(node: Node, value: Any, is_needed: Callable[[Block], bool]) -> Iterator[Any]:
    """The value of each block that is needed."""
    if isinstance(node, Struct):
        for part in node.members:
            if any(map(is_needed, blocks_of(part))):
                yield from leaves(part, member(value, member_name(part), node.name), is_needed)
    elif is_needed(node):
        yield value


def is_given(block: Block) -> bool:
    return block.role is not Role.OUTPUT


def exactly(value: Any, dtype: np.dtype[Any], name: str) -> Array:
    if dtype.names:
        return records(value, dtype, name)
    try:
        given = np.asarray(value)
    except ValueError as error:
        raise ArgumentError(f"`{name}` is not an array: {error}") from None
    if given.dtype.kind not in "biufc":
        raise ArgumentError(f"`{name}` must hold numbers of type {dtype}, but is {value!r:.60}")
    if np.ma.is_masked(value):
        raise ArgumentError(f"`{name}` has masked elements, which the function would take for numbers")
    if given.dtype == dtype:
        return given
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        result = given.astype(dtype)
        # A lone float of Python has no type of its own, as in NumPy, so it may be rounded.
        if type(value) in (float, complex) and np.result_type(value, dtype) == dtype and np.isfinite(result):
            return result
        is_same = (result.astype(given.dtype) == given) & (result == given)
    if not np.all(is_same | (np.isnan(given) & np.isnan(result))):
        raise ArgumentError(f"`{name}` has type {dtype}, which cannot hold these values of type {given.dtype} exactly")
    return result


def records(value: Any, dtype: np.dtype[Any], name: str) -> Array:
    """From a structured array, or a list of dicts or objects."""
    if isinstance(value, np.ndarray) and value.dtype == dtype:
        return value
    is_structured = isinstance(value, np.ndarray) and bool(value.dtype.names)
    if not is_structured and not isinstance(value, list | tuple):
        raise ArgumentError(f"`{name}` is an array of structs, so it must be a list or a structured array")
    result = np.zeros(value.shape if is_structured else len(value), dtype)
    for field in dtype.names or ():
        if is_structured and field not in value.dtype.names:
            raise ArgumentError(f"`{name}` needs a field `{field}`")
        given = value[field] if is_structured else [member(item, field, name) for item in value]
        column = exactly(given, dtype[field].base, f"{name}.{field}")
        if result.size and column.shape != result[field].shape:
            raise ArgumentError(f"each `{name}.{field}` must have the shape {dtype[field].shape}")
        result[field] = column.reshape(result[field].shape)
    return result


def text(block: Block, value: Any) -> Array:
    if not isinstance(value, str | bytes | os.PathLike):
        raise ArgumentError(f"`{block.name}` must be a str, but is {value!r:.60}")
    data, length = os.fsencode(value), block.shape and block.shape[0]
    if block.form is Form.STRING and b"\0" in data:
        raise ArgumentError(f"`{block.name}` holds a zero byte, where C would take it to end")
    return np.frombuffer(bytearray(data + b"\0" if block.form is Form.STRING else data.ljust(int(length or 0))), "u1")


def converter(block: Block) -> Callable[[Any], Array | None]:
    """The result is a copy if the function may write to it."""
    dtype, order, name, is_scalar = block.dtype, block.order, block.name, block.shape == ()
    must_copy = block.may_be_written or block.role is not Role.INPUT

    def convert(value: Any) -> Array | None:
        if value is None and block.is_optional:
            return None
        if block.form in (Form.STRING, Form.CHARACTER):
            return text(block, value)
        if block.form is Form.HANDLE and not isinstance(value, int | None):
            raise ArgumentError(f"`{name}` must be None or an address as an int, since Python cannot make its type")
        array = exactly(value or 0 if block.form is Form.HANDLE else value, dtype, name)
        if is_scalar and array.ndim:
            raise ArgumentError(f"`{name}` must be one number, but has the shape {array.shape}")
        return np.array(array, order=order, copy=True if must_copy or not array.flags.aligned else None)

    # The usual values take a short way.
    ndarray, new = np.ndarray, np.array
    if is_scalar and dtype.kind == "f" and dtype.itemsize == 8:
        return lambda value: new(value) if isinstance(value, float) else convert(value)
    if is_scalar and dtype.kind == "i":
        limit = np.iinfo(dtype).max
        return lambda value: new(value, dtype) if type(value) is int and 0 <= value <= limit else convert(value)
    if is_scalar or must_copy or block.form in (Form.STRING, Form.CHARACTER):
        return convert
    # `flags.num` has a bit for each order, and one for alignment.
    bits = 0x100 | (2 if order == "F" else 1)
    return lambda value: (
        value if type(value) is ndarray and value.dtype is dtype and value.flags.num & bits == bits else convert(value)
    )
