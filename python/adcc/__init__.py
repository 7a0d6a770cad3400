"""Gradients of C, C++ and Fortran models, from their unchanged source."""

from collections.abc import Callable
from typing import Any

from .derivatives import grad, jvp, value_and_grad, vjp
from .errors import Error
from .function import Function, require_function
from .matrices import hessian, jacobian
from .model import Model, load

__all__ = [
    "Error",
    "Function",
    "Model",
    "grad",
    "hessian",
    "jacobian",
    "jax",
    "jvp",
    "load",
    "torch",
    "value_and_grad",
    "vjp",
]


def jax(function: Function) -> Callable[..., Any]:
    """The function on JAX's arrays, for `jit`, `grad`, `jvp` and `vmap`."""
    from .for_jax import wrap

    return wrap(require_function(function))


def torch(function: Function) -> Callable[..., Any]:
    """The function on PyTorch's tensors, with autograd."""
    from .for_torch import wrap

    return wrap(require_function(function))
