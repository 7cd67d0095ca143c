"""Spreads batch inference over a local Dask cluster. An executable pickles, weights and all."""

from pathlib import Path

import numpy as np
from dask.distributed import Client

import tegula

DEMO = Path(__file__).parent / "demo"


def infer(executable: tegula.Executable, batches: np.ndarray) -> np.ndarray:
    return np.stack([executable(batch)[1] for batch in batches])


def main() -> None:
    # Dask supplies the parallelism, so each worker's executable keeps to one thread.
    executable = tegula.compile(DEMO / "model.mlir", 1, weights=DEMO / "weights.safetensors")
    batches = np.random.default_rng(0).integers(0, 10, (1000, 4, 12), dtype=np.int32)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        on_workers = client.scatter(executable, broadcast=True)
        parts = [client.submit(infer, on_workers, part) for part in np.split(batches, 10)]
        answers = np.concatenate(client.gather(parts))
    is_right = (answers == np.sort(batches)).all(-1)
    print(f"{is_right.sum()} of {is_right.size} rows are sorted")
    assert is_right.mean() > 0.99


if __name__ == "__main__":
    main()
