"""Fits a network's weights with JAX. Arrays are NHWC here, the faster layout on a CPU."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from networks import Network, Value
from numpy.random import Generator
from numpy.typing import NDArray

Batch = tuple[NDArray[np.float32], NDArray[Any]]
Loss = Callable[[Value, Value], Value]

# A kernel and a bias for each layer. Muon, the optimizer, works on matrices, so a kernel is kept
# as [height * width * inputs, outputs].
Weights = dict[str, tuple[Value, Value]]


class JaxLayers:
    """Runs a network, drawing any weights that it does not have yet."""

    def __init__(self, weights: Weights, rng: Generator) -> None:
        self.weights = weights
        self.rng = rng

    def conv(self, name: str, x: Value, channels: int, kernel: int = 3, stride: int = 1) -> Value:
        if name not in self.weights:
            inputs = kernel * kernel * x.shape[-1]
            spread = (0.1 if name == "head" else 1.2) / np.sqrt(inputs)
            drawn = self.rng.normal(0, spread, (inputs, channels))
            self.weights[name] = drawn.astype(np.float32), np.zeros(channels, np.float32)
        matrix, bias = self.weights[name]
        if kernel == stride == 1:
            return x @ matrix + bias
        return bias + jax.lax.conv_general_dilated(
            x,
            matrix.reshape(kernel, kernel, -1, channels),
            window_strides=(stride, stride),
            padding=[(kernel // 2, kernel // 2)] * 2,
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
        )

    def relu(self, x: Value) -> Value:
        return jax.nn.relu(x)

    def add(self, a: Value, b: Value) -> Value:
        return a + b

    def double(self, x: Value) -> Value:
        batch, height, width, channels = x.shape
        return jax.image.resize(x, (batch, 2 * height, 2 * width, channels), "linear")

    def average(self, x: Value) -> Value:
        return x.mean((1, 2))

    def clip(self, x: Value) -> Value:
        return jnp.clip(x, 0, 1)


def cross_entropy(smoothing: float) -> Loss:
    def loss(logits: Value, classes: Value) -> Value:
        wanted = optax.smooth_labels(jax.nn.one_hot(classes, logits.shape[-1]), smoothing)
        return optax.softmax_cross_entropy(logits, wanted).mean()

    return loss


def pixel_error(restored: Value, original: Value) -> Value:
    return jnp.abs(restored - original / 255).mean()


def fit(
    network: Network, batches: Iterator[Batch], loss: Loss, steps: int, rate: float, rng: Generator
) -> Weights:
    weights: Weights = {}
    jax.eval_shape(lambda x: network(JaxLayers(weights, rng), x), next(batches)[0])
    optimizer = optax.contrib.muon(optax.warmup_cosine_decay_schedule(0, rate, steps // 20, steps))

    def objective(weights: Weights, batch: Batch) -> Value:
        return loss(network(JaxLayers(weights, rng), batch[0]), batch[1])

    def descend(weights: Weights, state: Value, batch: Batch) -> tuple[Weights, Value, Value]:
        error, gradient = jax.value_and_grad(objective)(weights, batch)
        updates, state = optimizer.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state, error

    compiled, state = jax.jit(descend), optimizer.init(weights)
    for step in range(1, steps + 1):
        weights, state, error = compiled(weights, state, next(batches))
        if step % (steps // 5) == 0:
            print(f"  step {step}/{steps}: loss {float(error):.4f}", flush=True)
    return weights
