"""Loads the library with ctypes and compares its derivatives with central differences."""

import ctypes
import math
import sys
from collections.abc import Callable
from ctypes import POINTER, byref, c_double, c_int
from functools import partial
from typing import Any

lib = ctypes.CDLL(sys.argv[1])
signatures: list[tuple[Any, list[Any]]] = [
    (lib.morse, [c_double] * 3),
    (lib.morse_darg0, [c_double] * 3),
    (lib.cluster_energy, [POINTER(c_double), c_int, c_double, c_double]),
    (lib.cluster_gradient, [POINTER(c_double), c_int, c_double, c_double, POINTER(c_double), POINTER(c_double)]),
]
for function, arguments in signatures:
    function.argtypes, function.restype = arguments, c_double


def expect_slope(what: str, got: float, f: Callable[[float], float], at: float, h: float = 1e-6) -> None:
    want = (f(at + h) - f(at - h)) / (2 * h)
    if not abs(got - want) <= 1e-6 * (1 + abs(want)):
        sys.exit(f"FAIL {what}: got {got}, want {want}")


ATOMS, DEPTH, STIFFNESS = 12, 0.7, 3.0
Vector = c_double * (3 * ATOMS)
helix = [c for i in range(ATOMS) for c in (math.cos(1.1 * i), math.sin(1.1 * i), 0.25 * i)]


def energy_with(i: int, coordinate: float) -> float:
    x = Vector(*helix)
    x[i] = coordinate
    return float(lib.cluster_energy(x, ATOMS, DEPTH, STIFFNESS))


expect_slope("morse_darg0", lib.morse_darg0(1.3, DEPTH, STIFFNESS), lambda r: lib.morse(r, DEPTH, STIFFNESS), 1.3)
gradient, d_stiffness = Vector(), c_double()
lib.cluster_gradient(Vector(*helix), ATOMS, DEPTH, STIFFNESS, gradient, byref(d_stiffness))
for i, coordinate in enumerate(helix):
    expect_slope(f"gradient[{i}]", gradient[i], partial(energy_with, i), coordinate)
expect_slope(
    "d / d stiffness", d_stiffness.value, lambda s: lib.cluster_energy(Vector(*helix), ATOMS, DEPTH, s), STIFFNESS
)
