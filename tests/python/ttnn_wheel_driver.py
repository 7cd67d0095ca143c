"""Runs jobs on whichever `ttnn` can be imported: the real wheel, or tegula.ttnn once installed.

As a script, it takes a folder that has jobs.pt, and writes results.pt there.
"""

import re
import sys
from pathlib import Path

import torch


def pack(ttnn, x, dtype):
    tensor = ttnn.from_torch(x, dtype=getattr(ttnn, dtype), layout=ttnn.TILE_LAYOUT)
    return list(tensor.padded_shape), ttnn.to_torch(tensor)


def trace(ttnn, device, source, weights, inputs):
    """The shape, padded shape, type and layout of each tensor that an emitted program makes."""
    seen = []

    def note(line, x):
        if isinstance(x, ttnn.Tensor):
            seen.append((line, list(x.shape), list(x.padded_shape), x.dtype.name, x.layout.name))

    noted = re.sub(r"(?m)^    (v\d+)\b.* = .*", lambda m: f"{m[0]}; note({m[0]!r}, {m[1]})", source)
    program = {"note": note}
    exec(noted, program)
    program["forward"](device, program["prepare"](device, weights), *inputs)
    return seen


def main(folder):
    import ttnn

    jobs = torch.load(folder / "jobs.pt")
    results = {"packed": [pack(ttnn, *job) for job in jobs["packed"]], "traced": []}
    if jobs["traced"]:
        device = ttnn.open_device(device_id=0, l1_small_size=32768)
    for job in jobs["traced"]:
        # In this mode ops are validated and allocated, but no kernel is built or run.
        ttnn.graph.begin_graph_capture(ttnn.graph.RunMode.NO_DISPATCH)
        try:
            results["traced"].append(trace(ttnn, device, *job))
        except (RuntimeError, TypeError) as error:
            results["traced"].append(str(error))
        ttnn.graph.end_graph_capture()
    torch.save(results, folder / "results.pt")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
