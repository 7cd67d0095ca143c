"""Trains a small transformer with Flax and Optax to reverse sequences of tokens.

Nothing here names Tegula. Choose the platform from outside, and compare:

    JAX_PLATFORMS=tegula python examples/flax_training.py
    JAX_PLATFORMS=cpu python examples/flax_training.py
"""

import argparse
import time
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import optax

VOCABULARY, LENGTH, WIDTH, BATCH = 32, 16, 64, 32


class Transformer(nn.Module):
    @nn.compact
    def __call__(self, tokens: jax.Array) -> jax.Array:
        x = nn.Embed(VOCABULARY, WIDTH)(tokens)
        x += self.param("positions", nn.initializers.normal(0.1), (LENGTH, WIDTH))
        for _ in range(2):
            x += nn.MultiHeadDotProductAttention(num_heads=4)(nn.LayerNorm()(x))
            x += nn.Dense(WIDTH)(nn.gelu(nn.Dense(4 * WIDTH)(nn.LayerNorm()(x))))
        return nn.Dense(VOCABULARY)(nn.LayerNorm()(x))


model = Transformer()
optimizer = optax.adamw(5e-4)


def loss_of(params: Any, tokens: jax.Array) -> jax.Array:
    logits = model.apply(params, tokens)
    return optax.softmax_cross_entropy_with_integer_labels(logits, tokens[:, ::-1]).mean()


def batch(step: int) -> jax.Array:
    return jax.random.randint(jax.random.key(step), (BATCH, LENGTH), 0, VOCABULARY)


@partial(jax.jit, donate_argnums=(0, 1))
def train_step(params: Any, state: Any, step: int) -> tuple[Any, Any, jax.Array]:
    loss, gradients = jax.value_and_grad(loss_of)(params, batch(step))
    updates, state = optimizer.update(gradients, state, params)
    return optax.apply_updates(params, updates), state, loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=300)
    steps = parser.parse_args().steps

    start = time.perf_counter()
    params = model.init(jax.random.key(0), batch(0))
    state = optimizer.init(params)
    for step in range(1, steps + 1):
        params, state, loss = train_step(params, state, step)
        if step % max(steps // 10, 1) == 0:
            print(f"step {step}: loss {loss:.4f}")
    jax.block_until_ready(params)
    print(f"{time.perf_counter() - start:.2f} s on {jax.default_backend()}, compiling included")


if __name__ == "__main__":
    main()
