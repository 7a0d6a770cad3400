"""Jacobians and Hessians, dense and sparse."""

import ctypes
import threading
import weakref
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from .binding import Slots
from .choice import Argnums, Choice, derivative_tree, objective, split_results
from .convert import Array
from .errors import ArgumentError
from .function import Function, plain, require_function
from .glue import Request
from .host import Entry, host
from .signature import Node, alone_or_tuple


def jacobian(
    function: Function, argnums: Argnums = 0, has_aux: bool = False, *, sparse: bool = False
) -> Callable[..., Any]:
    """A function that returns the Jacobian, with the shape of the result and then that of the argument.

    A sparse one is a SciPy array, with a row for each element of the result in the order of `ravel`.
    """
    signature = require_function(function).signature
    choice, (results, others) = Choice(signature, argnums), split_results(signature, has_aux)
    request = Request("sparse_jacobian" if sparse else "jacobian", choice.wanted, signature.real_slots(*results))

    def by_results(row: Callable[[int], Any]) -> Any:
        return alone_or_tuple([derivative_tree(signature, node, row) for node in results])

    return evaluator(function, choice, request, request.results, by_results, others if has_aux else None)


def hessian(
    function: Function, argnums: Argnums = 0, has_aux: bool = False, *, sparse: bool = False
) -> Callable[..., Any]:
    """A function that returns the Hessian, with the shape of the argument twice, or as a SciPy sparse array."""
    signature = require_function(function).signature
    choice, (result, others) = Choice(signature, argnums), objective(signature, has_aux)
    request = Request("sparse_hessian" if sparse else "hessian", choice.wanted, (result,))
    return evaluator(function, choice, request, choice.wanted, choice.shaped, others if has_aux else None)


class Compressed(ctypes.Structure):
    """`struct ad_sparse`."""

    _fields_ = (
        *((name, ctypes.c_int) for name in ("rows", "columns", "version")),
        *((name, ctypes.POINTER(ctypes.c_int)) for name in ("row_start", "column")),
        ("value", ctypes.POINTER(ctypes.c_double)),
        ("memory", ctypes.c_void_p),
    )


class Pattern:
    """Keeps the pattern of a sparse matrix from one call to the next."""

    def __init__(self) -> None:
        self.matrix, self.lock = Compressed(), threading.Lock()
        weakref.finalize(self, host().free_sparse, [self.matrix])

    def evaluate(self, entry: Entry, slots: Slots, lengths: Array) -> Any:
        from scipy.sparse import csr_array

        matrix, view = self.matrix, np.ctypeslib.as_array
        with self.lock:
            entry([*slots, matrix, lengths])
            starts = view(matrix.row_start, (matrix.rows + 1,))
            entries: list[Any] = [view(it, (starts[-1],)) if starts[-1] else [] for it in (matrix.value, matrix.column)]
            return csr_array((*entries, starts), shape=(matrix.rows, matrix.columns), copy=True)


def evaluator(
    function: Function,
    choice: Choice,
    request: Request,
    rows: Sequence[int],
    by_rows: Callable[[Callable[[int], Any]], Any],
    others: list[Node] | None,
) -> Callable[..., Any]:
    blocks = function.signature.blocks
    for slot in request.wanted + request.results:
        if blocks[slot].dtype.kind != "f":
            raise ArgumentError(f"`{blocks[slot].name}` is not an array of reals, so it has no matrix; use jvp or vjp")
    pattern = Pattern() if request.kind.startswith("sparse") else None

    def evaluate(*arguments: Any, **keywords: Any) -> Any:
        slots = function.binder.bind(arguments, keywords)
        choice.require_present(slots)
        x = np.concatenate([slots[slot].ravel(blocks[slot].order) for slot in request.wanted], dtype=float)
        lengths = np.array([0 if it is None else it.size for it in slots], np.int64)
        y = np.zeros(lengths[list(request.results)].sum())
        for slot in request.wanted:
            # The function gets other reals than doubles through their slots.
            if blocks[slot].dtype != x.dtype:
                slots[slot] = slots[slot].copy("K")
        entry = function.entry(request)
        if pattern:
            whole = pattern.evaluate(entry, [*slots, x, y], lengths)
        else:
            whole = np.zeros((lengths[list(rows)].sum(), x.size))
            entry([*slots, x, y, whole, lengths])
        row_ends, column_ends = (
            dict(zip(it, accumulate(lengths[list(it)]), strict=True)) for it in (rows, request.wanted)
        )

        def part(row: int, column: int) -> Any:
            if slots[row] is None:
                return None
            found = taken(whole, row_ends[row], slots[row], blocks[row].order)
            found = taken(found.T, column_ends[column], slots[column], blocks[column].order).T
            return found.tocsr() if pattern else plain(found.reshape(slots[row].shape + slots[column].shape))

        matrix = by_rows(lambda row: choice.shaped(lambda column: part(row, column)))
        return matrix if others is None else (matrix, function.reader(others)(slots))

    return evaluate


def taken(matrix: Any, end: int, array: Array, order: Any) -> Any:
    """The rows that belong to this array, in the order of `ravel`."""
    if order == "F" and array.ndim > 1:
        return matrix[np.arange(end - array.size, end).reshape(array.shape, order=order).ravel(), :]
    return matrix if array.size == matrix.shape[0] else matrix[end - array.size : end, :]
