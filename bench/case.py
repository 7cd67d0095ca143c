"""One computation, and how it is checked and timed on each system."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import ml_dtypes
import numpy as np
import torch

import tegula

TURNS = 3
TURN_SECONDS = 0.03
PAUSE_SECONDS = 0.03  # for the last system's threads to stop spinning
TOLERANCES = {"float64": 1e-9, "float32": 2e-4, "bfloat16": 2e-2}

Inputs = Callable[[np.random.Generator], Sequence[np.ndarray]]


@dataclass
class Case:
    name: str
    inputs: Inputs
    in_jax: Callable[..., Any]
    in_torch: Callable[..., Any] | None = None
    text: str | None = None  # what Tegula compiles, if not JAX's StableHLO
    flops: float = 0
    streams: bool = False  # it reads all of its inputs once, and does little else


@dataclass
class Outcome:
    suite: str
    name: str
    dtype: str
    flops: float
    streamed_bytes: int
    seconds: dict[str, float] = field(default_factory=dict)
    compile_seconds: dict[str, float] = field(default_factory=dict)
    fault: str | None = None

    @property
    def speedup(self) -> float:
        """Over the fastest peer."""
        peers = (seconds for system, seconds in self.seconds.items() if system != "tegula")
        return min(peers) / self.seconds["tegula"]


def random_inputs(*shapes: Sequence[int], dtype: Any = np.float32) -> Inputs:
    """Values from -1 to 1."""

    def make(rng: np.random.Generator) -> list[np.ndarray]:
        return [(rng.random(shape, np.float32) * 2 - 1).astype(dtype) for shape in shapes]

    return make


def median_seconds(call: Callable[[], object]) -> float:
    time.sleep(PAUSE_SECONDS)
    call()
    stamps = [time.perf_counter()]
    while len(stamps) <= 3 or stamps[-1] - stamps[0] < TURN_SECONDS:
        call()
        stamps.append(time.perf_counter())
    return float(np.median(np.diff(stamps)))


def find_fault(results: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> str | None:
    """Floats are held to a share of their result's greatest magnitude, and the rest are exact."""
    for index, (ours, theirs) in enumerate(zip(results, expected, strict=True)):
        if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
            return f"result {index} has the wrong type"
        if np.array_equal(ours, theirs):
            continue
        wide = theirs.astype(np.float64)
        error = np.abs(ours.astype(np.float64) - wide).max()
        if not error <= TOLERANCES.get(theirs.dtype.name, 0) * np.abs(wide).max():
            return f"result {index} is off by {error:.3g}"
    return None


def as_tensor(array: np.ndarray) -> torch.Tensor:
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def run_case(suite: str, case: Case, seed: int) -> Outcome:
    arrays = case.inputs(np.random.default_rng(seed))
    dtype = arrays[0].dtype.name if arrays else ""
    outcome = Outcome(suite, case.name, dtype, case.flops, 0)
    with jax.enable_x64(any(array.itemsize == 8 for array in arrays)):
        resident = jax.device_put(list(arrays), jax.devices("cpu")[0])
        lowered = jax.jit(case.in_jax, keep_unused=True).lower(*resident)
        text = case.text or lowered.as_text()
        start = time.perf_counter()
        xla = lowered.compile()
        between = time.perf_counter()
        ours = tegula.compile(text)
        outcome.compile_seconds = {"xla": between - start, "tegula": time.perf_counter() - between}

        expected = [np.asarray(leaf) for leaf in jax.tree.leaves(xla(*resident))]
        outcome.fault = find_fault(ours(*arrays), expected)
        if case.streams:
            outcome.streamed_bytes = sum(array.nbytes for array in (*arrays, *expected))
        # Waiting on one array is quicker than waiting on a tree of them.
        is_array = isinstance(xla(*resident), jax.Array)
        wait = (lambda array: array.block_until_ready()) if is_array else jax.block_until_ready
        calls = {"tegula": lambda: ours(*arrays), "xla": lambda: wait(xla(*resident))}
        if in_torch := case.in_torch:
            tensors = [as_tensor(array) for array in arrays]
            calls["torch"] = lambda: in_torch(*tensors)
        turns = [{name: median_seconds(call) for name, call in calls.items()} for _ in range(TURNS)]
    outcome.seconds = {name: min(turn[name] for turn in turns) for name in calls}
    return outcome
