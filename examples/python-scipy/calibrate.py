"""Fits an ODE model in Fortran to noisy counts, with error bars from its Hessian, and plots the fit to fit.png."""

from pathlib import Path

import adcc
import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize

NAMES = ("birth", "predation", "growth", "death", "prey", "predators")
TRUTH = np.array([1.1, 0.4, 0.1, 0.4, 10, 5])
NOISE, INTERVAL, SAMPLES = 0.1, 0.5, 50

model = adcc.load(Path(__file__).with_name("predators.f90"))
counts = model.simulate(TRUTH, SAMPLES, INTERVAL) * np.random.default_rng(1).lognormal(0, NOISE, (2, SAMPLES))

start = np.array([1, 0.5, 0.12, 0.45, *counts[:, 0]])
bounds = [(it / 3, it * 3) for it in start]
fit = minimize(adcc.value_and_grad(model.misfit), start, args=(counts, INTERVAL), jac=True, bounds=bounds)
errors = NOISE * np.sqrt(2 * np.diag(np.linalg.inv(adcc.hessian(model.misfit)(fit.x, counts, INTERVAL))))
for name, found, error, truth in zip(NAMES, fit.x, errors, TRUTH, strict=True):
    print(f"{name:10} {found:7.3f} +- {error:.3f}, truly {truth}")
assert fit.success and (abs(fit.x - TRUTH) < 3 * errors).all() and (errors < 0.1 * TRUTH).all()

figure = Figure(figsize=(7, 3.5), layout="constrained")
axes = figure.add_subplot(xlabel="time", ylabel="population")
for name, seen, fitted in zip(NAMES[4:], counts, model.simulate(fit.x, 10 * SAMPLES, INTERVAL / 10), strict=True):
    [line] = axes.plot(np.arange(10 * SAMPLES) * INTERVAL / 10, fitted, label=name)
    axes.plot(np.arange(SAMPLES) * INTERVAL, seen, ".", color=line.get_color())
axes.legend()
figure.savefig("fit.png")
