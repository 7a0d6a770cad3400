"""Trains a network for the conductivity along a rod, through a Fortran solver, on temperatures alone."""

from pathlib import Path

import adcc
import torch

POINTS = 40
torch.manual_seed(1)
torch.set_default_dtype(torch.float64)

temperature = adcc.torch(adcc.load(Path(__file__).with_name("rod.f90")).temperature)
places = (torch.arange(POINTS + 1) + 0.5) / (POINTS + 1)
truth = 1 + 0.5 * torch.sin(6 * places)
heatings = [100 * torch.ones(POINTS), 100 * torch.linspace(-1, 3, POINTS)]
measured = [temperature(truth, heating, POINTS) for heating in heatings]
assert torch.autograd.gradcheck(lambda k: temperature(k, heatings[0], POINTS), truth.clone().requires_grad_())

network = torch.nn.Sequential(torch.nn.Linear(1, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1), torch.nn.Softplus())
optimiser = torch.optim.LBFGS(network.parameters(), max_iter=300, line_search_fn="strong_wolfe")


def conductivity() -> torch.Tensor:
    return network(4 * places[:, None] - 2)[:, 0]


def loss() -> torch.Tensor:
    optimiser.zero_grad()
    k = conductivity()
    errors = [temperature(k, heating, POINTS) - seen for heating, seen in zip(heatings, measured, strict=True)]
    total = torch.cat(errors).square().sum()
    total.backward()
    return total


optimiser.step(loss)
worst = (conductivity() - truth).abs().max().item()
print(f"the conductivity is right to {worst:.4f}")
assert worst < 0.02
