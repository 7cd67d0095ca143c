"""Seeds and runs the libFuzzer targets: fuzz.py BUILD SECONDS [TARGET]...

Each target's corpus and findings stay under BUILD/corpus.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

import tegula

SAMPLES = [np.ones((2, 3), "<f4"), np.ones((3, 2), ">c8").T, np.array(True), np.arange(0)]


def seed_programs(build: Path, corpus: Path) -> None:
    subprocess.run([build / "tests/c/export_random_programs", corpus, "500"], check=True)
    for data in corpus.glob("*.data"):
        data.unlink()


def seed_bytecode(build: Path, corpus: Path) -> None:
    from jaxlib.mlir.dialects import stablehlo

    seed_programs(build, corpus)
    for path in corpus.glob("*.mlir"):
        version = stablehlo.get_current_version()
        path.write_bytes(stablehlo.serialize_portable_artifact_str(path.read_text(), version))


def seed_npy(build: Path, corpus: Path) -> None:
    for index, sample in enumerate(SAMPLES):
        np.save(corpus / f"{index}.npy", sample)


def seed_safetensors(build: Path, corpus: Path) -> None:
    tegula.save_weights(corpus / "seed", {f"w{i}": sample for i, sample in enumerate(SAMPLES)})


SEEDERS = {
    "text": seed_programs,
    "bytecode": seed_bytecode,
    "npy": seed_npy,
    "safetensors": seed_safetensors,
    "run": seed_programs,
}


def fuzz(build: Path, seconds: str, target: str) -> None:
    corpus = build / "corpus" / target
    if not corpus.exists():
        corpus.mkdir(parents=True)
        SEEDERS[target](build, corpus)
    limits = [f"-max_total_time={seconds}", "-timeout=30", "-max_len=20000"]
    program = build / "tests/fuzz" / f"{target}_fuzz"
    subprocess.run([program, corpus, f"-artifact_prefix={corpus}-", *limits], check=True)


if __name__ == "__main__":
    for name in sys.argv[3:] or SEEDERS:
        fuzz(Path(sys.argv[1]), sys.argv[2], name)
