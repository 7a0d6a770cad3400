import contextlib
import os
from pathlib import Path

import adcc
import numpy as np
import pytest


def test_a_compile_error_has_its_line():
    with pytest.raises(adcc.Error, match=r"source.c:2:\d+: error: .*oops"):
        adcc.load(source="\ndouble f(double x) { return oops; }")


def test_a_function_with_no_body_spoils_only_its_callers(c):
    with pytest.raises(adcc.Error, match=r"model.c:\d+:\d+: error: `table` has no derivative") as caught:
        adcc.grad(c.tabulated)(1)
    assert "<python>" not in str(caught.value)
    with pytest.raises(adcc.Error, match="no loaded file defines `table`"):
        c.tabulated(1)


def test_the_ways_in_which_a_model_gives_up(c, cxx, fortran):
    for call, message in [
        (lambda: c.root(-1), r"model.c:\d+:1: error: the assertion `x > 0`"),
        (lambda: adcc.grad(c.root)(-20), r"exit\(3\)"),
        (lambda: fortran.flux({"power": 1, "k": [1, 1]}, 1, "roof"), "STOP: no such surface"),
        (lambda: adcc.grad(cxx.norm, (0, 1))([], 1), "threw an exception: no elements"),
    ]:
        with pytest.raises(adcc.Error, match=message):
            call()
    assert adcc.grad(c.root)(4) == 0.25


def test_names_and_types_that_python_cannot_use(c, cxx, fortran):
    assert not hasattr(c, "gain") and "misfit" in dir(c)
    with pytest.raises(adcc.Error, match="is it `misfit`"):
        c.misfits(1)
    with pytest.raises(adcc.Error, match="_ZN7physics5twiceEf"):
        cxx.twice(1)
    assert cxx["_ZN7physics5twiceEf"](1) == 3
    with pytest.raises(adcc.Error, match="the type of `x`"):
        fortran.grow([1])


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_calls_with_errors_among_them_leak_nothing(c):
    good, bad = np.full(100, 1.5), np.zeros(100)
    gradient, root = adcc.grad(c.jump), adcc.grad(c.root)
    with pytest.raises(adcc.Error, match=r"model.c:\d+:\d+: error: .*tie"):
        gradient(bad, 100)
    calls = [
        *[lambda: gradient(good, 100)] * 6,
        lambda: gradient(bad, 100),
        lambda: root(-1),
        lambda: gradient(good, 0.5),
        lambda: adcc.vjp(c.jump, bad, 100)[1](1),
    ]

    def run(rounds):
        for call in calls * rounds:
            with contextlib.suppress(adcc.Error):
                call()

    run(500)
    before = resident_bytes()
    run(10_000)
    assert resident_bytes() - before < 2**20
    assert gradient(good, 100) == pytest.approx(np.sin(1.5) ** 99 * np.cos(1.5))
