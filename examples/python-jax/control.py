"""Finds one push that brings pendulums of several lengths to rest at the same angle, under jit, jacrev and vmap."""

from pathlib import Path

import adcc
import jax
import jax.numpy as jnp
from jax.test_util import check_grads

jax.config.update("jax_enable_x64", True)
STEPS, GOAL = 100, jnp.array([0.5, 0.0])

model = adcc.load(Path(__file__).with_name("pendulum.c"))
swing = adcc.jax(model.swing.declare(inputs={"torques": "steps"}, outputs={"state": 2}))


def misses(torques: jax.Array) -> jax.Array:
    ends = jax.vmap(lambda length: swing(length, torques, STEPS))(jnp.array([0.5, 1.0, 2.0]))
    return (ends - GOAL).ravel()


def newton_step(torques: jax.Array) -> jax.Array:
    return torques - jnp.linalg.pinv(jax.jacrev(misses)(torques)) @ misses(torques)


torques = jnp.zeros(STEPS)
check_grads(misses, (torques + 1,), order=1)
for _ in range(10):
    torques = jax.jit(newton_step)(torques)
worst = abs(misses(torques)).max()
print(f"with torques of up to {abs(torques).max():.1f}, the worst miss is {worst:.0e}")
assert worst < 1e-10
