"""Trains the demo's transformer to sort digits, and exports it beside this file.

A row holds digits and blanks (-1). The answer has the same digits in order, and the blanks where
they were. The model uses a gather, selects, sums, a cumulative sum and an iota.
"""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

import tegula

FOLDER = Path(__file__).parent
LENGTH, WIDTH, HEADS, LAYERS, BLANK = 12, 64, 4, 2, -1
Params = dict[str, jax.Array]


def initial_params(key: jax.Array) -> Params:
    shapes = {"embedding": (11, WIDTH), "head": (WIDTH, 10)}
    for layer in range(LAYERS):
        shapes[f"{layer}.qkv"] = (WIDTH, 3 * WIDTH)
        shapes[f"{layer}.out"] = (WIDTH, WIDTH)
        shapes[f"{layer}.up"] = (WIDTH, 2 * WIDTH)
        shapes[f"{layer}.down"] = (2 * WIDTH, WIDTH)
    keys = jax.random.split(key, len(shapes))
    return {n: jax.random.normal(k, s) * s[0] ** -0.5 for k, (n, s) in zip(keys, shapes.items())}


def normalise(x: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6)


def attend(qkv: jax.Array, is_digit: jax.Array) -> jax.Array:
    q, k, v = jnp.moveaxis(qkv.reshape(-1, LENGTH, 3, HEADS, WIDTH // HEADS), 2, 0)
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * (WIDTH // HEADS) ** -0.5
    weights = jax.nn.softmax(jnp.where(is_digit[:, None, None, :], scores, -1e9))
    return jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(-1, LENGTH, WIDTH)


def logits_of(params: Params, digits: jax.Array) -> jax.Array:
    is_digit = digits != BLANK
    rank = jnp.cumsum(is_digit.astype(jnp.float32), -1)  # blanks take no position
    angles = rank[..., None] * jnp.exp(-0.15 * jnp.arange(WIDTH // 2, dtype=jnp.float32))
    x = (
        params["embedding"][digits + 1]
        + jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], -1) / 3
    )
    for layer in range(LAYERS):
        x += attend(normalise(x) @ params[f"{layer}.qkv"], is_digit) @ params[f"{layer}.out"]
        x += jax.nn.relu(normalise(x) @ params[f"{layer}.up"]) @ params[f"{layer}.down"]
    return normalise(x) @ params["head"]


def model(params: Params, digits: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The question, the answer, and the least confidence in each row."""
    chances = jax.nn.softmax(logits_of(params, digits))
    answer = jnp.where(digits == BLANK, BLANK, chances.argmax(-1))
    return digits, answer, jnp.where(digits == BLANK, 1, chances.max(-1)).min(-1)


def examples(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    digits = rng.integers(0, 10, (count, LENGTH), dtype=np.int32)
    digits[rng.random(digits.shape) < 0.2] = BLANK
    answers = digits.copy()
    for row in answers:
        row[row != BLANK] = np.sort(row[row != BLANK])
    return digits, answers


def train(rng: np.random.Generator, steps: int = 3000) -> Params:
    optimiser = optax.adam(optax.warmup_cosine_decay_schedule(0, 4e-3, 100, steps))

    def loss(params: Params, digits: jax.Array, answers: jax.Array) -> jax.Array:
        errors = optax.softmax_cross_entropy(logits_of(params, digits), jax.nn.one_hot(answers, 10))
        return errors.mean()

    @jax.jit
    def step(params: Params, state: Any, digits: jax.Array, answers: jax.Array) -> Any:
        updates, state = optimiser.update(jax.grad(loss)(params, digits, answers), state)
        return optax.apply_updates(params, updates), state

    params = initial_params(jax.random.key(0))
    state = optimiser.init(params)
    for _ in range(steps):
        params, state = step(params, state, *examples(rng, 32))
    return params


def export(params: Params, digits: np.ndarray) -> None:
    jax.config.update("jax_traceback_in_locations_limit", 0)  # keeps paths out of the file
    text = jax.jit(model).lower(params, digits).as_text(debug_info=True)
    (FOLDER / "model.mlir").write_text(text)
    tegula.save_weights(FOLDER / "weights.safetensors", params)
    np.save(FOLDER / "digits.npy", digits)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    trained = train(generator)
    questions, truths = examples(generator, 1000)
    right = (model(trained, jnp.asarray(questions))[1] == truths).all(-1)
    print(f"{right.sum()} of 1000 new rows are sorted with no mistake")
    export(trained, questions[:4])
