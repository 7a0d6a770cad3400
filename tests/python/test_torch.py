import gc

import adcc
import pytest

torch = pytest.importorskip("torch")


def reals(*shape, dtype=torch.float64):
    return torch.rand(shape, dtype=dtype, generator=torch.Generator().manual_seed(1)).requires_grad_()


def test_gradcheck(c, fortran, residual):
    for function, arguments in [
        (lambda u, scale: adcc.torch(residual)(u, 4, scale)[1], (reals(4), reals())),
        (adcc.torch(fortran.apply), (reals(3, 4), reals(4))),
        (lambda u, scale: adcc.torch(fortran.advance)(u, 2, scale)[:2], (reals(3, 2), reals())),
        (lambda k: adcc.torch(fortran.flux)({"power": 2, "k": k}, 3, "wall"), (reals(2),)),
        (lambda x: adcc.torch(c.dot)(x, x, 4), (reals(4),)),
        (adcc.torch(c.norm), (reals(dtype=torch.complex128),)),
    ]:
        assert torch.autograd.gradcheck(function, arguments)


def tapes():
    return sum(type(it) is adcc.derivatives.Tape for it in gc.get_objects())


def test_the_forward_pass_runs_once_and_tapes_are_freed(c):
    gc.collect()
    counted, x, calls, before = adcc.torch(c.counted), reals(4, dtype=torch.float32), c.count_calls(), tapes()
    loss = counted(x, 4)
    assert tapes() == before + 1
    loss.backward()
    assert (c.count_calls(), tapes()) == (calls + 1, before)
    assert x.grad.tolist() == pytest.approx(adcc.grad(c.chain)(x.detach(), 4))
    counted(x, 4)
    assert tapes() == before


def test_a_second_derivative_is_refused(c):
    x = reals(4)
    with pytest.raises(adcc.Error, match="first derivatives"):
        torch.autograd.grad(adcc.torch(c.chain)(x, 4), x, create_graph=True)
