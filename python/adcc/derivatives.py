"""Gradients, and products with the Jacobian, by JAX's conventions."""

import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from .binding import Slots
from .choice import Argnums, Choice, derivative_tree, objective, split_results
from .convert import Array, exactly, leaves
from .errors import ArgumentError
from .function import Function, plain, require_function
from .glue import Request, shadowed
from .host import Entry, host
from .signature import Block, Node, Role, Signature, alone_or_tuple


def value_and_grad(function: Function, argnums: Argnums = 0, has_aux: bool = False) -> Callable[..., Any]:
    """A function that returns the value and its gradient. With `has_aux`, the value is (first real result, the rest)."""
    signature, bind = require_function(function).signature, function.binder.bind
    choice, (result, others) = Choice(signature, argnums), objective(signature, has_aux)
    request, read_others = Request("gradient", choice.wanted, (result,)), function.reader(others)
    marked, first = shadowed(signature, request), len(signature.blocks) + 1
    block = choice.nodes[0]
    is_plain = choice.is_single and isinstance(block, Block) and block.dtype.kind == "f" and not block.is_optional
    entry: Entry | None = None

    def evaluate(*arguments: Any, **keywords: Any) -> Any:
        nonlocal entry
        slots = bind(arguments, keywords)
        if not is_plain:
            choice.require_present(slots)
            separate(slots, choice.wanted)
        slots += zeros_like(signature, slots, marked)
        entry = entry or function.entry(request)
        entry(slots)
        gradient = plain(slots[first]) if is_plain else choice.shaped(lambda it: dual(slots[first + marked.index(it)]))
        value = slots[result].item()
        return (value, read_others(slots)) if has_aux else value, gradient

    return evaluate


def grad(function: Function, argnums: Argnums = 0, has_aux: bool = False) -> Callable[..., Any]:
    """A function that returns the gradient. With `has_aux`, it returns (gradient, the other results)."""
    both = value_and_grad(function, argnums, has_aux)

    def evaluate(*arguments: Any, **keywords: Any) -> Any:
        value, gradient = both(*arguments, **keywords)
        return (gradient, value[1]) if has_aux else gradient

    return evaluate


def jvp(function: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False) -> tuple[Any, ...]:
    """The value, and its derivative along the tangents. That of an integer is ignored, and None stands for zeros."""
    signature = require_function(function).signature
    if not all(isinstance(it, tuple | list) for it in (primals, tangents)) or len(primals) != len(tangents):
        raise ArgumentError("the primals and the tangents must be tuples of the same length")
    results, others = split_results(signature, has_aux)
    slots = function.binder.bind(primals, {})
    given = checked_shadows(signature, slots, zip(signature.arguments, tangents, strict=False), Role.OUTPUT)
    wanted = tuple(given)
    separate(slots, wanted)
    marked = signature.marked(wanted)
    shadows = dict(zip(marked, zeros_like(signature, slots, marked), strict=True))
    for slot, tangent in given.items():
        shadows[slot][...] = tangent
    function.entry(Request("forward", wanted))([*slots, *shadows.values()])
    slopes = alone_or_tuple([derivative_tree(signature, node, lambda it: plain(shadows[it])) for node in results])
    return function.reader(results)(slots), slopes, *([function.reader(others)(slots)] if has_aux else [])


def vjp(function: Function, *primals: Any, argnums: Argnums | None = None, has_aux: bool = False) -> tuple[Any, ...]:
    """The value, and a function from its cotangent to a tuple with that of each argument, or each in `argnums`."""
    signature = require_function(function).signature
    results, others = split_results(signature, has_aux)
    slots = function.binder.bind(primals, {})
    nodes = signature.arguments[: len(primals)] if argnums is None else Choice(signature, argnums).nodes
    wanted = tuple(it for it in signature.real_slots(*nodes) if it < len(signature.inputs) and slots[it] is not None)
    tape = Tape(function, slots, wanted)

    def pull_back(cotangent: Any) -> tuple[Any, ...]:
        if len(results) > 1 and (not isinstance(cotangent, tuple | list) or len(cotangent) != len(results)):
            raise ArgumentError(f"the cotangent must be a tuple, with an entry for each result of {signature}")
        pairs = zip(results, cotangent if len(results) > 1 else [cotangent], strict=True)
        seeds = checked_shadows(signature, tape.shadows, pairs, Role.INPUT)
        found = tape.pull_back({slot: conjugate(seed) for slot, seed in seeds.items()})
        return tuple(derivative_tree(signature, it, lambda slot: dual(found.get(slot)), of_inputs=True) for it in nodes)

    return function.reader(results)(slots), pull_back, *([function.reader(others)(slots)] if has_aux else [])


class Tape:
    """One recorded call. It is freed with this object."""

    def __init__(self, function: Function, slots: Slots, wanted: tuple[int, ...]) -> None:
        marked = function.signature.marked(wanted)
        separate(slots, wanted)
        self.shadows = dict(zip(marked, zeros_like(function.signature, slots, marked), strict=True))
        self.wanted, self.record, self.lock = wanted, np.zeros((), np.uintp), threading.Lock()
        release = weakref.finalize(self, host().release, [self.record])
        try:
            function.entry(Request("record", wanted))([*slots, *self.shadows.values(), self.record])
        except BaseException:
            release()
            raise

    def pull_back(self, seeds: Mapping[int, Array]) -> dict[int, Array]:
        with self.lock:
            for slot, shadow in self.shadows.items():
                if shadow is not None:
                    shadow[...] = seeds.get(slot, 0)
            host().pull_back([self.record])
            return {slot: self.shadows[slot].copy("K") for slot in self.wanted}


def zeros_like(signature: Signature, slots: Slots, marked: Sequence[int]) -> list[Any]:
    shadows = []
    for slot in marked:
        array = slots[slot]
        shadows.append(None if array is None else np.zeros(array.shape, array.dtype, signature.blocks[slot].order))
    return shadows


def separate(slots: Slots, wanted: Sequence[int]) -> None:
    """Arguments with shadows of their own must not overlap."""
    for first, second in combinations(wanted, 2):
        if np.may_share_memory(slots[first], slots[second]):
            slots[second] = slots[second].copy("K")


def checked_shadows(
    signature: Signature, arrays: Slots | Mapping[int, Any], pairs: Iterable[tuple[Node, Any]], without: Role
) -> dict[int, Array]:
    """The tangents or cotangents that the user gave for these nodes, by slot."""
    found = {}
    for node, given in pairs:
        slots = [slot for slot in signature.real_slots(node) if signature.blocks[slot].role is not without]
        values = [] if given is None else leaves(node, given, lambda it: it.has_reals and it.role is not without)
        for slot, value in zip(slots, values, strict=False):
            block, array = signature.blocks[slot], arrays[slot]
            if value is not None and array is not None:
                found[slot] = exactly(value, block.dtype, block.name)
                if found[slot].shape != array.shape:
                    raise ArgumentError(
                        f"`{block.name}` has the shape {array.shape}, but its derivative has {found[slot].shape}"
                    )
    return found


def conjugate(array: Array) -> Array:
    """adcc takes a complex number for two reals. JAX's cotangents are the conjugates of that."""
    if array.dtype.names is None:
        return array.conj() if array.dtype.kind == "c" else array
    records = array.copy("K")
    for name in array.dtype.names:
        records[name] = conjugate(array[name])
    return records


def dual(array: Array | None) -> Any:
    return None if array is None else plain(conjugate(array))
