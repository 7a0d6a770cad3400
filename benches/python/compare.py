#!/usr/bin/env python3
"""Times what the package adds to a call and to a start, and three kernels against the same models in JAX."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import adcc
import jax
import jax.numpy as jnp
import numpy as np

HERE = Path(__file__).parent
SMALL_C = "double misfit(const double *p, const double *y, int n) { return p[0] * y[n - 1] - p[1]; }"
LOAD = """
import adcc, sys, time
start = time.perf_counter()
adcc.value_and_grad(adcc.load(sys.argv[1]).misfit)([1, 2], [3], 1)
print(time.perf_counter() - start)
"""


def seconds(call: Callable[[], Any], number: int) -> float:
    call()
    return min(timeit.repeat(call, number=number, repeat=9)) / number


def ode(start: Any, forcing: Any, n: int, steps: int, dt: float) -> Any:
    def rate(y: Any) -> Any:
        return (jnp.roll(y, -1) - jnp.roll(y, 2)) * jnp.roll(y, 1) - y + forcing

    def step(y: Any, _: None) -> tuple[Any, None]:
        k1 = rate(y)
        k2 = rate(y + dt / 2 * k1)
        k3 = rate(y + dt / 2 * k2)
        return y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + rate(y + dt * k3)), None

    return 0.5 * jnp.sum(jax.lax.scan(step, start, length=steps)[0] ** 2)


def heat(start: Any, material: Any, target: Any, n: int, steps: int, dt: float) -> Any:
    def step(u: Any, _: None) -> tuple[Any, None]:
        here, around = u[1:-1, 1:-1], (u[1:-1, :-2], u[1:-1, 2:], u[:-2, 1:-1], u[2:, 1:-1])
        flux = sum((material[0] + material[1] * (0.5 * (here + there)) ** 2) * (there - here) for there in around)
        return jnp.pad(here + dt * flux, 1), None

    return jnp.sum((jax.lax.scan(step, jnp.pad(start[1:-1, 1:-1], 1), length=steps)[0] - target) ** 2)


def lse(x: Any, n: int) -> Any:
    return jax.nn.logsumexp(x)


def overheads() -> None:
    p, y = np.ones(2), np.ones(3)
    for language, model in (("C", adcc.load(source=SMALL_C)), ("Fortran", adcc.load(HERE / "small.f90"))):
        for name, function in (("value", model.misfit), ("value_and_grad", adcc.value_and_grad(model.misfit))):
            print(f"{name} in {language}: {1e6 * seconds(partial(function, p, y, 3), 20_000):.1f} us")
    starts = [float(subprocess.check_output([sys.executable, "-c", LOAD, HERE / "small.f90"])) for _ in range(5)]
    print(f"load and first gradient, from the cache: {min(starts):.3f} s")


def kernels() -> None:
    model = adcc.load(HERE / "kernels.c", flags=["-O3", "-march=native", f"-I{HERE.parent / 'gradients'}"])
    uniform = np.random.default_rng(1).uniform
    grid = (130, 130)
    print("kernel  adcc, ms  jax.jit, ms  adcc / JAX  under jit / JAX")
    for ours, theirs, arrays, sizes, argnums in [
        (model.ode_energy, ode, (uniform(-2, 2, 400), uniform(7, 9, 400)), (400, 2000, 1 / 2000), (0, 1)),
        (
            model.heat_misfit,
            heat,
            (uniform(0, 1, grid), np.array([1, 0.5]), uniform(0, 0.5, grid)),
            (130, 100, 0.1),
            (0, 1),
        ),
        (model.log_sum_exp, lse, (uniform(-9, 9, 10**6),), (10**6,), (0,)),
    ]:
        static = range(len(arrays), len(arrays) + len(sizes))
        compiled = [jax.jit(jax.value_and_grad(it, argnums), static_argnums=static) for it in (theirs, adcc.jax(ours))]
        calls = [partial(adcc.value_and_grad(ours, argnums), *arrays, *sizes)]
        calls += [partial(it, *map(jnp.asarray, arrays), *sizes) for it in compiled]
        for leaves in zip(*(jax.tree.leaves(call()) for call in calls), strict=True):
            np.testing.assert_allclose(leaves[1:], [leaves[0]] * 2, rtol=1e-8, atol=1e-12)
        direct, in_jax, wrapped = (
            1e3 * seconds(partial(lambda it: jax.block_until_ready(it()), it), 3) for it in calls
        )
        print(f"{theirs.__name__:6} {direct:9.1f} {in_jax:12.1f} {direct / in_jax:11.2f} {wrapped / in_jax:16.2f}")


jax.config.update("jax_enable_x64", True)
overheads()
kernels()
