"""A model's function as an operation of JAX, through its foreign function interface.

Its derivative records a tape, and leaves a linear operation. Evaluating that is forward mode, and transposing it pulls
the tape back. `native/xla.cpp` fills each slot of a call by its role:

    i  an operand              w  a copy of an operand       u  a result that starts as an operand
    n  null                    z  zeros                      o  a result that starts as zeros
    s  a shadow, which the tape keeps
"""

import ctypes
import functools
import math
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from . import host
from .errors import ArgumentError
from .function import Function
from .glue import Request
from .signature import Block, Role, alone_or_tuple, tree

TICKET = jax.ShapeDtypeStruct((2,), np.uint32)


def load_handlers() -> ctypes.PyDLL:
    flags = ["-std=c++20", "-w", f"-I{jax.ffi.include_dir()}", f"-DJAX={jax.__version__}", *host.host().link_flags]
    with host.BUILDING:
        library = host.opened(host.build_native("adcxx", "xla.cpp", flags))
    for name in ("adcc_call", "adcc_push_forward", "adcc_record", "adcc_pull_back"):
        jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(library[name]), platform="cpu")
    return library


HANDLERS = load_handlers()


@dataclass(frozen=True)
class Call:
    """A function at certain shapes. Its operands are the inputs that are present, and the extents, in memory's order."""

    function: Function
    types: tuple[Any, ...]  # of each slot, or None
    wanted: tuple[int, ...] = ()

    @property
    def present(self) -> list[int]:
        """The slot of each operand."""
        return [slot for slot, role in enumerate(self.roles) if role in "iwu"]

    @property
    def results(self) -> list[int]:
        return [slot for slot, role in enumerate(self.roles) if role in "uo"]

    @property
    def marked(self) -> tuple[int, ...]:
        return self.function.signature.marked(self.wanted)

    @property
    def sloped(self) -> list[int]:
        """The results that have tangents, in the order of their shadows."""
        return [slot for slot in self.marked if slot in self.results]

    @functools.cached_property
    def roles(self) -> str:
        def role(block: Block) -> str:
            return {Role.OUTPUT: "o", Role.UPDATE: "u"}.get(block.role) or ("w" if block.may_be_written else "i")

        roles = [*map(role, self.function.signature.blocks), "i"]
        return "".join("n" if type_ is None else role for role, type_ in zip(roles, self.types, strict=True))

    def foreign(self, name: str, request: Request, roles: str, results: list[Any], *operands: Any, **more: Any) -> Any:
        types = [*self.types, *(self.types[slot] for slot in self.marked)]
        sizes = np.array([0 if it is None else math.prod(it.shape) * it.dtype.itemsize for it in types], np.int64)
        entry = np.int64(self.function.address(request))
        run = jax.ffi.ffi_call(name, results, vmap_method="sequential")
        return run(*operands, entry=entry, roles=roles, bytes=sizes, **more)

    def types_of(self, slots: Sequence[int]) -> list[Any]:
        return [self.types[slot] for slot in slots]

    def value(self, *operands: Any) -> Any:
        return self.foreign("adcc_call", Request("value"), self.roles, self.types_of(self.results), *operands)

    def recording_roles(self, keeps_results: bool) -> str:
        # A copy keeps two inputs apart that are one array.
        roles = "".join(
            "w" if role == "i" and slot in self.wanted[1:] else role for slot, role in enumerate(self.roles)
        )
        shadows = "".join("n" if self.types[slot] is None else "s" for slot in self.marked)
        return (roles if keeps_results else roles.replace("u", "w").replace("o", "z")) + shadows

    def record(self, *operands: Any) -> Any:
        results = [*self.types_of(self.results), TICKET]
        return self.foreign(
            "adcc_record", Request("record", self.wanted), self.recording_roles(True), results, *operands
        )

    def push_forward(self, *operands: Any) -> Any:
        """From a ticket, the operands and the tangents."""

        def shadow(slot: int) -> str:
            return {(True, True): "u", (True, False): "w", (False, True): "o"}.get(
                (slot in self.wanted, slot in self.results), "n"
            )

        roles = self.recording_roles(False)[: len(self.types)] + "".join(map(shadow, self.marked))
        return self.foreign(
            "adcc_push_forward", Request("forward", self.wanted), roles, self.types_of(self.sloped), *operands
        )

    def pull_back(self, *operands: Any) -> Any:
        """From a ticket, the operands and the cotangents."""
        shadows = [slot for slot in self.marked if self.types[slot] is not None]
        uses = "".join("s" if slot not in self.wanted else "b" if slot in self.results else "g" for slot in shadows)
        request, results = Request("record", self.wanted), self.types_of(self.wanted)
        return self.foreign("adcc_pull_back", request, self.recording_roles(False), results, *operands, uses=uses)


def push_forward(*operands: Any, call: Call) -> Any:
    return call.push_forward(*operands)


def slope_types(*_: Any, call: Call) -> list[Any]:
    return [jax.core.ShapedArray(it.shape, it.dtype) for it in call.types_of(call.sloped)]


def transpose(cotangents: Sequence[Any], *operands: Any, call: Call) -> list[Any]:
    known = len(operands) - len(call.wanted)
    # adcc takes a complex number for two reals. JAX's cotangents are the conjugates of that.
    seeds = [jnp.conj(ad.instantiate_zeros(it)) for it in cotangents]
    gradients = zip(operands[known:], call.pull_back(*operands[:known], *seeds), strict=True)
    return [None] * known + [jnp.conj(gradient) if ad.is_undefined_primal(it) else None for it, gradient in gradients]


def batch(operands: Sequence[Any], axes: Sequence[int | None], call: Call) -> tuple[Any, list[int]]:
    def one(mapped: dict[int, Any]) -> Any:
        return linear.bind(*(mapped.get(index, it) for index, it in enumerate(operands)), call=call)

    stacked = {index: jnp.moveaxis(operands[index], axis, 0) for index, axis in enumerate(axes) if axis is not None}
    return jax.lax.map(one, stacked), [0] * len(call.sloped)


linear = Primitive("adcc_linear")
linear.multiple_results = True
linear.def_impl(push_forward)
linear.def_abstract_eval(slope_types)
mlir.register_lowering(linear, mlir.lower_fun(push_forward, multiple_results=True))
ad.primitive_transposes[linear] = transpose
batching.primitive_batchers[linear] = batch


def differentiate(call: Call, operands: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    blocks = call.function.signature.blocks
    given = {
        slot: tangent
        for slot, tangent in zip(call.present, tangents, strict=True)
        if not isinstance(tangent, SymbolicZero) and tangent.dtype != jax.dtypes.float0 and blocks[slot].has_reals
    }
    call, slopes = Call(call.function, call.types, tuple(given)), {}
    if given and call.sloped:
        *results, ticket = call.record(*operands)
        if not isinstance(ticket, jax.core.Tracer):
            # Outside compiled code, the tape lives as long as its ticket.
            number = ctypes.c_uint64(np.asarray(ticket).view(np.uint64).item())
            HANDLERS.adcc_pin(number)
            weakref.finalize(ticket, HANDLERS.adcc_drop, number)
        slopes = dict(zip(call.sloped, linear.bind(ticket, *operands, *given.values(), call=call), strict=True))
    else:
        results = list(call.value(*operands))
    zeros = (SymbolicZero(jax.typeof(result).to_tangent_aval()) for result in results)
    return results, [slopes.get(slot, zero) for slot, zero in zip(call.results, zeros, strict=True)]


apply = jax.custom_jvp(lambda call, *operands: list(call.value(*operands)), nondiff_argnums=(0,))
apply.defjvp(differentiate, symbolic_zeros=True)


def require_type(block: Block) -> None:
    if block.dtype.names or jax.dtypes.canonicalize_dtype(block.dtype) != block.dtype:
        help_ = "" if block.dtype.names else '; call jax.config.update("jax_enable_x64", True) first'
        raise ArgumentError(f"JAX has no arrays of type {block.dtype} for `{block.name}`{help_}")


def converted(block: Block, convert: Callable[[Any], Any], value: Any, is_count: bool) -> Any:
    """An array of NumPy, or a tracer of the right type."""
    if not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value)):
        return convert(value)
    if is_count:
        raise ArgumentError(f"sizes depend on `{block.name}`, so it cannot be traced; make it a static argument")
    require_type(block)
    array = jnp.asarray(value)
    if not np.can_cast(array.dtype, block.dtype, "same_kind" if jax.typeof(array).weak_type else "safe"):
        raise ArgumentError(f"`{block.name}` has type {block.dtype}, which cannot hold every {array.dtype}")
    if block.shape == () and array.ndim:
        raise ArgumentError(f"`{block.name}` must be one number, but has the shape {array.shape}")
    return array.astype(block.dtype)


def operand(block: Block | None, array: Any) -> Any:
    if array is None:
        return None
    in_order = array.T if block and block.order == "F" else array
    # Constants go as bytes, since JAX may lack their type.
    is_constant = isinstance(array, np.ndarray) and (not block or block.role is Role.INPUT)
    return in_order.ravel().view(np.uint8) if is_constant else in_order


def wrap(function: Function) -> Callable[..., Any]:
    signature, binder = function.signature, function.binder

    def operation(*arguments: Any, **keywords: Any) -> Any:
        leaves = enumerate(zip(signature.inputs, binder.converters, binder.flatten(arguments, keywords), strict=True))
        inputs = [converted(*leaf, is_count=slot in binder.sizes.counts) for slot, leaf in leaves]
        shapes = binder.output_shapes(inputs)
        outputs = [
            np.broadcast_to(np.zeros((), it.dtype), shape) for it, shape in zip(signature.outputs, shapes, strict=True)
        ]
        for block in signature.blocks:
            if block.role is not Role.INPUT:
                require_type(block)
        extents = operand(None, binder.extents(inputs + outputs)) if binder.with_extents else None
        given = [*map(operand, signature.inputs, inputs)]
        in_order = [
            array.T if block.order == "F" else array for block, array in zip(signature.outputs, outputs, strict=True)
        ]
        types = (
            None if it is None else jax.ShapeDtypeStruct(it.shape, it.dtype) for it in [*given, *in_order, extents]
        )
        call = Call(function, tuple(types))
        results = dict(zip(call.results, apply(call, *(it for it in [*given, extents] if it is not None)), strict=True))

        def result(block: Block) -> Any:
            array = results.get(signature.slot_of[block.name])
            return array.T if array is not None and block.order == "F" else array

        return alone_or_tuple([tree(node, result) for node in signature.results])

    operation.__name__ = signature.name
    return operation
