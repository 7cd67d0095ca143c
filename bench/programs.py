"""Whole JAX programs: simulations, samplers, training steps and numerics."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from bench.case import Case, random_inputs


def lorenz_ensemble(state: Array) -> Array:
    """Runge-Kutta steps of many small systems."""

    def slope(s: Array) -> Array:
        x, y, z = s
        return jnp.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    def step(_: int, s: Array, h: float = 0.005) -> Array:
        k1 = slope(s)
        k2 = slope(s + h / 2 * k1)
        k3 = slope(s + h / 2 * k2)
        return s + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(s + h * k3))

    return lax.fori_loop(0, 400, step, state)


def laplacian(u: Array) -> Array:
    return sum((jnp.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1)), -4 * u)


def reaction_diffusion(u: Array, v: Array) -> tuple[Array, Array]:
    def step(_: int, fields: tuple[Array, Array]) -> tuple[Array, Array]:
        u, v = fields
        reaction = u * v * v
        return (
            u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u),
            v + 0.08 * laplacian(v) + reaction - 0.1 * v,
        )

    return lax.fori_loop(0, 30, step, (0.7 + 0.2 * u, 0.2 + 0.1 * v))


def molecular_forces(positions: Array) -> Array:
    def energy(x: Array) -> Array:
        inverse_sixth = (jnp.sum((x[:, None] - x) ** 2, -1) + 0.5) ** -3
        return jnp.sum(inverse_sixth**2 - inverse_sixth)

    return jax.grad(energy)(4 * positions)


def conjugate_gradients(b: Array) -> Array:
    return jax.scipy.sparse.linalg.cg(lambda u: 0.01 * u - laplacian(u), b, tol=0, maxiter=50)[0]


def asian_option(volatility: Array) -> Array:
    """Monte Carlo paths of a price."""
    noise = jax.random.normal(jax.random.key(1), (8192, 64)) * (0.02 + 0.01 * volatility)
    return jnp.maximum(jnp.exp(noise.cumsum(1)).mean(1) - 1, 0).mean()


def langevin_sampler(features: Array, targets: Array) -> Array:
    """Chains over the weights of a logistic regression."""

    def log_density(w: Array) -> Array:
        return jax.nn.log_sigmoid(jnp.sign(targets) * (features @ w)).sum() - w @ w / 2

    def step(w: Array, key: Array) -> tuple[Array, Array]:
        drift = jax.vmap(jax.grad(log_density))(w)
        w = w + 1e-3 * drift + 0.045 * jax.random.normal(key, w.shape)
        return w, w.mean(0)

    keys = jax.random.split(jax.random.key(2), 100)
    return lax.scan(step, jnp.zeros((8, features.shape[1])), keys)[1]


def ising_sweeps(field: Array) -> Array:
    """Metropolis updates of a checkerboard of spins, in integers."""
    parity = sum(jnp.indices(field.shape)) % 2
    thresholds = (np.exp(-0.8 * np.arange(5)) * (2**32 - 1)).astype(np.uint32)

    def sweep(i: Array, spins: Array) -> Array:
        cost = jnp.maximum(spins * (laplacian(spins) + 4 * spins), 0)
        draw = jax.random.bits(jax.random.fold_in(jax.random.key(3), i), spins.shape)
        flips = (parity == i % 2) & (draw <= jnp.asarray(thresholds)[cost])
        return jnp.where(flips, -spins, spins)

    return lax.fori_loop(0, 20, sweep, jnp.where(field > 0, 1, -1))


def hidden_markov(transitions: Array, emissions: Array) -> Array:
    def step(belief: Array, emission: Array) -> tuple[Array, None]:
        return jax.nn.logsumexp(belief[:, None] + transitions, 0) + emission, None

    return lax.scan(step, emissions[0], emissions)[0]


def soft_k_means(points: Array) -> Array:
    def step(_: int, centres: Array) -> Array:
        shares = jax.nn.softmax(8 * points @ centres.T - 4 * (centres**2).sum(1))
        return shares.T @ points / shares.sum(0)[:, None]

    return lax.fori_loop(0, 5, step, points[:40])


def descend(loss: Any, weights: tuple[Array, ...]) -> tuple[Array, ...]:
    """One step of gradient descent, with the gradients, which are what is hard to get right."""
    gradients = jax.grad(lambda w: loss(*w))(weights)
    return *(w - 0.01 * g for w, g in zip(weights, gradients)), *gradients


def train_transformer(x: Array, *weights: Array) -> tuple[Array, ...]:
    def loss(qkv: Array, out: Array, up: Array, down: Array) -> Array:
        heads = (jax.nn.standardize(x) @ qkv / 16).reshape(*x.shape[:2], 12, -1)
        mixed = jax.nn.dot_product_attention(*jnp.split(heads, 3, 2), is_causal=True)
        y = x + mixed.reshape(x.shape) @ out / 16
        return jnp.mean((y + jax.nn.gelu(jax.nn.standardize(y) @ up / 16) @ down / 32) ** 2)

    return descend(loss, weights)


def train_convnet(images: Array, *weights: Array) -> tuple[Array, ...]:
    def loss(first: Array, second: Array, head: Array) -> Array:
        x = images
        for w, stride in (first, 1), (second, 2):
            layout = "NHWC", "HWIO", "NHWC"
            x = lax.conv_general_dilated(x, w / 8, (stride,) * 2, "SAME", dimension_numbers=layout)
            x = jax.nn.silu(x)
        return -jax.nn.log_softmax(x.mean((1, 2)) @ head)[:, 0].mean()

    return descend(loss, weights)


def train_lstm(sequence: Array, *weights: Array) -> tuple[Array, ...]:
    def loss(w: Array, bias: Array) -> Array:
        def cell(state: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], Array]:
            h, c = state
            i, f, g, o = jnp.split(jnp.concatenate([x, h], 1) @ w / 10 + bias, 4, 1)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        zeros = jnp.zeros((sequence.shape[1], w.shape[1] // 4))
        return jnp.mean(lax.scan(cell, (zeros, zeros), sequence)[1] ** 2)

    return descend(loss, weights)


def cases() -> Iterator[Case]:
    def case(program: Any, *shapes: tuple[int, ...], dtype: Any = np.float32) -> Case:
        return Case(program.__name__, random_inputs(*shapes, dtype=dtype), program)

    yield case(lorenz_ensemble, (3, 100), dtype=np.float64)
    yield case(reaction_diffusion, (320, 320), (320, 320))
    yield case(molecular_forces, (600, 3), dtype=np.float64)
    yield case(conjugate_gradients, (200, 200), dtype=np.float64)
    yield case(asian_option, (64,))
    yield case(langevin_sampler, (500, 25), (500,))
    yield case(ising_sweeps, (192, 192))
    yield case(hidden_markov, (24, 24), (1000, 24), dtype=np.float64)
    yield case(soft_k_means, (20000, 24))
    yield case(train_transformer, (4, 96, 256), (256, 768), (256, 256), (256, 1024), (1024, 256))
    yield case(train_convnet, (16, 32, 32, 3), (3, 3, 3, 32), (3, 3, 32, 64), (64, 10))
    yield case(train_lstm, (50, 16, 32), (128, 384), (384,))
