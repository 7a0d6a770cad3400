import gc

import adcc
import numpy as np
import pytest
from numpy.testing import assert_allclose

jax = pytest.importorskip("jax")
jax.config.update("jax_enable_x64", True)
jnp = jax.numpy
check_grads = pytest.importorskip("jax.test_util").check_grads

X = np.array([0.1, 0.5, -0.3, 0.8])


def test_check_grads(c, fortran, residual):
    spring = {"stiffness": 3.0, "weights": X}
    for function, arguments in [
        (lambda u, scale: adcc.jax(residual)(u, 4, scale)[1], (X, 1.5)),
        (adcc.jax(fortran.apply), (np.arange(12.0).reshape(3, 4), X)),
        (lambda u, scale: adcc.jax(fortran.advance)(u, 2, scale)[:2], (np.arange(6.0).reshape(3, 2), 0.5)),
        (lambda s, x: adcc.jax(c.energy)({"count": 4, "rest": [0, 1], **s}, x), (spring, 3.0)),
        (lambda x: adcc.jax(c.dot)(x, x, 4), (X,)),
        (lambda x: adcc.jax(c.squares_in_place)(x, 4), (X,)),
        (adcc.jax(c.norm), (2 + 1j,)),
    ]:
        check_grads(function, arguments, order=1)
        check_grads(jax.jit(function), arguments, order=1)


def test_transformations_compose(c, fortran):
    chain, rows = adcc.jax(c.chain), np.stack([X, 2 * X, 3 * X])
    wanted = [adcc.grad(c.chain)(row, 4) for row in rows]
    assert_allclose(jax.jit(jax.vmap(jax.grad(chain), (0, None)))(rows, 4), wanted)
    assert_allclose(jax.grad(lambda rows: jax.vmap(lambda row: chain(row, 4))(rows).sum())(rows), wanted)
    assert_allclose(jax.grad(lambda rows: jax.lax.map(lambda row: chain(row, 4), rows).sum())(rows), wanted)
    for jacobian in (jax.jacfwd, jax.jacrev):
        assert_allclose(jax.jit(jacobian(adcc.jax(fortran.apply), 1))(rows, X), rows)


def test_the_forward_pass_runs_once_and_tapes_are_freed(c):
    def counted(x):
        return adcc.jax(c.counted)(x, 4)

    count_tapes = pytest.importorskip("adcc.for_jax").HANDLERS.adcc_count_tapes
    for gradient in (jax.grad(counted), jax.jit(jax.grad(counted)), jax.grad(jax.jit(counted))):
        before = c.count_calls()
        gradient(X).block_until_ready()
        assert c.count_calls() == before + 1
    compiled = jax.jit(counted)
    _, oldest = jax.vjp(compiled, X)
    for _ in range(50):
        jax.block_until_ready([jax.vjp(counted, X)[0], jax.vjp(compiled, X)[0]])
    gc.collect()
    assert count_tapes() <= 10
    assert_allclose(oldest(1.0)[0], adcc.grad(c.chain)(X, 4))


def test_errors(c, fortran):
    with pytest.raises(jax.errors.JaxRuntimeError, match="tie"):
        jax.jit(jax.grad(adcc.jax(c.jump)))(np.zeros(3), 3).block_until_ready()
    with pytest.raises(adcc.Error, match="static"):
        jax.jit(adcc.jax(fortran.misfit))(X[:2], X, 4)
    with pytest.raises(adcc.Error, match="shape"):
        jax.jit(adcc.jax(fortran.misfit), static_argnums=2)(X[:2], X, 5)
    with pytest.raises(Exception, match="differentia"):
        jax.hessian(adcc.jax(c.chain))(X, 4)
    with jax.enable_x64(False), pytest.raises(adcc.Error, match="jax_enable_x64"):
        adcc.jax(c.chain)(X, 4)
