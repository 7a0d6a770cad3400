import adcc
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.optimize import minimize

U = np.array([0.1, 0.5, -0.3, 0.8])


def residual_matrix(u, scale):
    return np.diag(scale * np.exp(u) - 2) + np.eye(len(u), k=1) + np.eye(len(u), k=-1)


@pytest.mark.parametrize("language", ["c", "fortran"])
def test_scipy_fits_a_model(language, request):
    y = 2 * np.exp(-0.3 * np.arange(10))
    fit = minimize(adcc.value_and_grad(request.getfixturevalue(language).misfit), [1, 1], args=(y, len(y)), jac=True)
    assert_allclose(fit.x, [2, 0.3], rtol=1e-5)


def test_one_array_as_two_arguments(c):
    assert_allclose(adcc.grad(c.dot, (0, "b"))(U, U, 4), (U, U))
    assert_allclose(adcc.grad(c.dot)(U, U, 4), U)


def test_an_input_that_is_overwritten(c):
    x = U.copy()
    assert_allclose(adcc.grad(c.squares_in_place)(x, 4), 2 * U)
    assert_allclose(adcc.hessian(c.squares_in_place)(x, 4), 2 * np.eye(4))
    assert (x == U).all()


def test_products_with_the_jacobian(residual):
    v = np.array([1.0, 2, 3, 4])
    (status, r), (nothing, slope) = adcc.jvp(residual, (U, 4, 1.5), (v, None, 2.0))
    assert (status, nothing) == (4, None)
    assert_allclose(slope, residual_matrix(U, 1.5) @ v + 2 * np.exp(U))
    (_, again), pull_back = adcc.vjp(residual, U, 4, 1.5)
    assert_allclose(again, r)
    for seed in (v, U):
        du, dn, dlambda = pull_back((None, seed))
        assert_allclose(du, seed @ residual_matrix(U, 1.5))
        assert (dn, dlambda) == (None, pytest.approx(seed @ np.exp(U)))
    with pytest.raises(adcc.Error, match="shape"):
        pull_back((None, v[:3]))


def test_dense_and_sparse_jacobians(residual):
    (by_u, by_lambda), status = adcc.jacobian(residual, (0, 2), has_aux=True)(U, 4, 1.5)
    assert status == 4
    assert_allclose(by_u, residual_matrix(U, 1.5))
    assert_allclose(by_lambda, np.exp(U))
    sparse = adcc.jacobian(residual, sparse=True)
    for u in (U, np.linspace(-1, 1, 50)):
        _, matrix = sparse(u, len(u), 1.5)
        assert isinstance(matrix, scipy.sparse.sparray) and matrix.nnz == 3 * len(u) - 2
        assert_allclose(matrix.toarray(), residual_matrix(u, 1.5))


def test_a_sparse_hessian(c):
    wanted = np.diag([0, *(2 * U[:-1])]) + np.diag(2 * U[1:], 1) + np.diag(2 * U[1:], -1)
    assert_allclose(adcc.hessian(c.chain, sparse=True)(U, 4).toarray(), wanted)


def test_structs(c):
    spring = {"count": 2, "stiffness": 3.0, "rest": [0, 1], "weights": [0.5, 1.5]}
    gradient = adcc.grad(c.energy)(spring, 3.0)
    assert gradient.keys() == {"stiffness", "rest", "weights"}
    assert_allclose([gradient["stiffness"], *gradient["rest"], *gradient["weights"]], [8, 0, -24, 12, 12])
    assert adcc.jacobian(c.turned)({"x": 1, "y": 2}, 3) == {"x": {"x": 0, "y": -3}, "y": {"x": 3, "y": 0}}
    points = [{"x": 1, "y": 2}, {"x": 3, "y": 4}]
    assert adcc.grad(c.areas.declare(inputs={"points": "n"}))(points, 2).tolist() == [(2, 1), (4, 3)]


def test_a_complex_gradient_is_conjugated_as_in_jax(c):
    assert adcc.grad(c.norm)(2 + 1j) == 4 - 3j
    assert adcc.grad(c.power.declare(inputs={"waves": "n"}))([{"amplitude": 2 + 1j}], 1).tolist() == [(4 - 3j,)]


def test_derivatives_share_the_state_of_the_model(c, fortran):
    c.step(5)
    assert adcc.value_and_grad(c.y1)(2) == (20, 20)
    fortran.set_weights([1, 2, 3, 4])
    assert_allclose(adcc.grad(fortran.weighted)(U), 2 * U * [1, 2, 3, 4])


def test_fortran_order(fortran):
    a, x = np.arange(6.0).reshape(2, 3), U[:3]
    wanted = np.einsum("ij,k->ijk", np.eye(2), x)
    assert_allclose(fortran.apply(a, x), a @ x)
    assert_allclose(adcc.jacobian(fortran.apply)(a, x), wanted)
    assert_allclose(adcc.jacobian(fortran.apply, sparse=True)(a, x).toarray(), wanted.reshape(2, 6))


def test_fortran_intents(fortran):
    u = np.arange(6.0).reshape(3, 2)
    (after, cost, info), pull_back = adcc.vjp(fortran.advance, u, 2, 0.5)
    assert (after.tolist(), cost, info) == ([[0, 1], [3, 3], [10, 5]], 22, 7)
    du, _, dlambda = pull_back((np.ones((3, 2)), 1, None))
    assert (du.tolist(), dlambda) == ([[1, 2], [3, 4], [5, 6]], 52)
    assert u.tolist() == [[0, 1], [2, 3], [4, 5]]
    assert_allclose(adcc.grad(fortran.old.declare(outputs={"cost": ()}), "x")(4, U), 3 * U**2)
    assert fortran.squares([2, 3]).tolist() == fortran.Heat_Squares([2, 3]).tolist() == [4, 9]
    assert adcc.jacobian(fortran.halves)([1, 2, 3]).tolist() == [[2, 0, 0], [0, 0, 6]]


def test_fortran_types_characters_and_optional_arguments(fortran):
    wall = {"power": 3, "k": [1, 2]}
    assert fortran.FLUX(wall, 2, "wall", shift=[1, 1]) == 18
    by_wall, by_t = adcc.grad(fortran["heat.flux"], (0, 1))(wall, 2, "wall")
    assert (by_wall["k"].tolist(), by_t) == ([0, 8], 24)


def test_cxx_containers(cxx):
    by_x, by_scale = adcc.grad(cxx.norm, (0, 1))(U, 3)
    assert_allclose([*by_x, by_scale], [*(6 * U), U @ U])
    products = cxx["physics::products"].declare(outputs={"return": "len(x)"})
    assert_allclose(adcc.jacobian(products, 1)(U, [2, 3]), np.stack([U, np.ones(4)], 1))
    with pytest.raises(adcc.Error, match="4 elements after the call, but 3"):
        cxx.products.declare(outputs={"return": 3})(U, [2, 3])


def test_what_has_no_derivative_is_named(c, fortran):
    for request, message in [
        (lambda: adcc.grad(c.misfit, 2), "`n` holds no reals"),
        (lambda: adcc.grad(c.misfit, 3), "no such argument"),
        (lambda: adcc.grad(c.residual), r"declare\(outputs=\{'r'"),
        (lambda: fortran.old(1, [1], 0), "would be lost"),
        (lambda: adcc.grad(fortran.apply), "use jacobian"),
        (lambda: adcc.grad(fortran.advance), "has_aux"),
        (lambda: adcc.jacobian(adcc.grad(c.misfit)), "use hessian"),
    ]:
        with pytest.raises(adcc.Error, match=message):
            request()
