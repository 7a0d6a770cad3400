"""A model's function as an operator of PyTorch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .derivatives import Tape
from .errors import ArgumentError
from .function import Function
from .glue import Request
from .signature import alone_or_tuple, blocks_of, tree


def as_array(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    if value.device.type != "cpu":
        raise ArgumentError(f"a model runs on the CPU, but this tensor is on {value.device}")
    return value.numpy(force=True)


class Operator(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, function: Function, is_recorded: bool, *leaves: Any) -> tuple[Any, ...]:
        signature = function.signature
        slots = function.binder.bind_leaves([*map(as_array, leaves)])
        needs = context.needs_input_grad[2:]
        wanted = tuple(slot for slot, block in enumerate(signature.inputs) if needs[slot] and block.has_reals)
        context.results = [signature.slot_of[block.name] for block in blocks_of(*signature.results)]
        if is_recorded and wanted and signature.real_results:
            # PyTorch frees saved tensors after the backward pass, and with them the tape.
            holder = torch.empty(0)
            holder.tape = Tape(function, slots, wanted)
            context.save_for_backward(holder)
        else:
            function.entry(Request("value"))(slots)
        return tuple(None if slots[slot] is None else torch.from_numpy(slots[slot]) for slot in context.results)

    @staticmethod
    def backward(context: Any, *cotangents: Any) -> tuple[Any, ...]:
        # Otherwise a second derivative would silently be 0.
        if torch.is_grad_enabled():
            raise ArgumentError("a model's operator has first derivatives only, so create_graph must be False")
        seeds = {slot: as_array(it) for slot, it in zip(context.results, cotangents, strict=True) if it is not None}
        found = context.saved_tensors[0].tape.pull_back(seeds)
        gradients = (found.get(slot) for slot in range(len(context.needs_input_grad) - 2))
        return None, None, *(None if it is None else torch.from_numpy(np.asarray(it)) for it in gradients)


def wrap(function: Function) -> Callable[..., Any]:
    signature = function.signature

    def operator(*arguments: Any, **keywords: Any) -> Any:
        leaves = function.binder.flatten(arguments, keywords)
        results = iter(Operator.apply(function, torch.is_grad_enabled(), *leaves))
        return alone_or_tuple([tree(node, lambda _: next(results)) for node in signature.results])

    return operator
