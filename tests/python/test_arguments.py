import threading
from types import SimpleNamespace

import adcc
import numpy as np
import pytest


def test_only_what_must_be_is_copied(c):
    x = np.arange(8.0)
    assert c.address_of(x) == x.ctypes.data
    assert c.address_of(x[::2]) != x.ctypes.data
    assert not c.dot.signature.inputs[1].may_be_written


def test_conversions_that_lose_nothing(c):
    assert c.dot(np.arange(8)[::-2], np.ones(4, np.float32), 4.0) == 16
    assert c.dot(n=np.int8(2), b=[1, 2], a=(True, 3)) == 7
    assert c.scaled(np.array([0.5, 2]), 0.1, 1) == np.float32(0.2)
    assert c.turned(SimpleNamespace(x=1, y=2), 2) == {"x": -4, "y": 2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.1], 1, 0), "`x` has type float32"),
        (([1], 1e300, 0), "`by` has type float32"),
        (([2**53 + 1], 1, 0), "`x` has type float32"),
        (([1], 1, 0.5), "`n` has type uint8"),
        (([1], 1, 256), "`n` has type uint8"),
        (([1], 1, -1), "`n` has type uint8"),
        (([1j], 1, 0), "`x` has type float32"),
        (([1], [1, 2], 0), "`by` must be one number"),
        ((None, 1, 0), "`x` must hold numbers"),
        ((["1"], 1, 0), "`x` must hold numbers"),
        (([[1], []], 1, 0), "`x` is not an array"),
        ((np.ma.masked_equal([1, 2], 2), 1, 0), "masked"),
        (([1], 1), "`n` is missing"),
        (([1], 1, 0, 0), "too many"),
    ],
)
def test_conversions_that_would_lose(c, arguments, message):
    with pytest.raises(adcc.Error, match=message):
        c.scaled(*arguments)


def test_known_sizes_are_checked(c, residual, fortran):
    for call in [
        lambda: residual([1, 2], 3, 1),
        lambda: fortran.misfit([1, 2, 3], [1], 1),
        lambda: fortran.misfit([1, 2], [1], 2),
        lambda: fortran.apply(np.ones((2, 3)), [1, 2]),
        lambda: fortran.apply(np.ones(3), [1, 2, 3]),
        lambda: fortran.advance(np.ones((2, 3)), 2, 1),
        lambda: fortran.flux({"power": 1, "k": [1]}, 1, "wall"),
        lambda: c.energy.declare(inputs={"s.weights": "s->count"})(
            {"count": 2, "stiffness": 1, "rest": [0, 0], "weights": [1]}, 1
        ),
    ]:
        with pytest.raises(adcc.Error, match="shape|sizes"):
            call()


def test_mistakes_in_declarations(c):
    for declaration, message in [
        ({"outputs": {"q": "n"}}, "`q` is not an argument"),
        ({"outputs": {"r": "m"}}, "size `m`"),
        ({"outputs": {"r": "lambda"}}, "size `lambda`"),
        ({"outputs": {"r": "exit()"}}, "size `exit"),
        ({"outputs": {"lambda": ()}}, "passed by value"),
    ]:
        with pytest.raises(adcc.Error, match=message):
            c.residual.declare(**declaration)


def test_strings_null_pointers_and_handles(c):
    by_name = c.by_name.declare(optional=["w"])
    assert (by_name("é", None, 3), by_name("abc", 2, 3)) == (6, 18)
    assert c.areas.declare(handles=["points"])(c.new_point(3), 1) == 9


def test_other_threads_run_during_a_call(c):
    flag = np.ones(1, np.int32)
    c.waits_for(flag)
    flag[0] = 0
    threading.Timer(0.05, flag.fill, [1]).start()
    c.waits_for(flag)
    assert flag[0] == 1
