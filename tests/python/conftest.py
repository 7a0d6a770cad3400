from pathlib import Path

import adcc
import pytest

MODELS = Path(__file__).with_name("models")


@pytest.fixture(scope="session")
def c():
    return adcc.load(MODELS / "model.c")


@pytest.fixture(scope="session")
def fortran():
    return adcc.load(MODELS / "model.f90")


@pytest.fixture(scope="session")
def cxx():
    return adcc.load(MODELS / "model.cpp")


@pytest.fixture(scope="session")
def residual(c):
    return c.residual.declare(inputs={"u": "n"}, outputs={"r": "n"})
