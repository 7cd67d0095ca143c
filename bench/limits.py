"""The machine's own limits."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tegula


@dataclass
class Limits:
    f32: float  # GFLOP/s
    memory: float  # GB/s
    bf16: float | None = None

    def peak(self, dtype: str) -> float | None:
        return {"float32": self.f32, "float64": self.f32 / 2, "bfloat16": self.bf16}.get(dtype)


def measure_limits() -> Limits:
    vector_bytes = {"avx512": 64, "avx2": 32}.get(tegula.instruction_set(), 16)
    flags = ["-O2", "-march=native", "-ffp-contract=fast", "-fopenmp", "-D_GNU_SOURCE"]
    with tempfile.TemporaryDirectory() as folder:
        source, probe = Path(__file__).with_suffix(".c"), Path(folder, "limits")
        compiler = os.environ.get("CC", "cc")
        subprocess.check_call(
            [compiler, "-std=gnu23", *flags, f"-DVECTOR_BYTES={vector_bytes}", source, "-o", probe]
        )
        output = subprocess.check_output([probe], env=os.environ | {"OMP_PROC_BIND": "true"})
    return Limits(**json.loads(output))
