"""seeds.py BUILD: fills each folder of BUILD/corpus from the tests' own programs and generators."""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxlib.mlir.dialects import stablehlo

import card_programs
import small_programs
import tegula
import test_shape_dialect
import test_symbolic_shapes as symbolic
from lowering import ops_page, test_recognition

ARRAYS = [np.ones((2, 3), "<f4"), np.ones((3, 2), ">c8").T, np.array(True), np.arange(0)]


def random_programs(build):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([build / "tests/c/export_random_programs", folder, "200"], check=True)
        return [path.read_text() for path in Path(folder).glob("*.mlir")]


def op_samples():
    for name, uses in ops_page.samples():
        for dtype, bits in [("f32", "i32"), ("i32", "ui32"), ("complex<f32>", "complex<f32>")]:
            if not isinstance(uses, str) and (use := ops_page.first_valid(name, uses, dtype, bits)):
                yield use[0]


def windows(x, w):
    def pool(x):
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "SAME").sum()

    return lax.conv(x, w, (1, 1), "SAME"), jax.grad(pool)(x)


FACTORISATIONS = [
    *(getattr(lax.linalg, name) for name in ("lu", "qr", "eigh", "eig", "svd", "cholesky")),
    *(lax.linalg.schur, lax.linalg.hessenberg, lax.linalg.tridiagonal),
    lambda x: lax.linalg.qr(x, pivoting=True),
    lambda x: lax.linalg.svd(x, algorithm=lax.linalg.SvdAlgorithm.QR),
    lambda x: lax.linalg.tridiagonal_solve(x[:, 0], x[:, 1], x[:, 2], x),
]


def scalar_loop(x):
    def step(i, y):
        return jnp.concatenate([y[1:], x[(y[:1] > 0) + (i >> 1)]]) * lax.rsqrt(jax.nn.silu(y) ** 2)

    return lax.fori_loop(0, 5, step, x)


def updates(x, rows):
    at = rows[:, 0].astype(jnp.int32)
    return x.at[at].add(rows), x.at[at, 1:3].max(rows[:, :2]), x.at[at[0]].set(rows[1])


FUNCTIONS = {
    **card_programs.CASES,
    windows: [(1, 32, 12, 12), (16, 32, 3, 3)],
    **dict.fromkeys(FACTORISATIONS, [(2, 3, 3)]),
    scalar_loop: [(3,)],
    updates: [(9, 33), (5, 33)],
    lambda x, w: lax.conv(x, w, (1, 1), "VALID"): [(2, 5, 17, 33), (7, 5, 1, 1)],
    lambda x, w: lax.conv(x, w, (2,), "SAME"): [(1, 3, 64), (4, 3, 5)],
    lambda x: (x.sum(), x.cumsum(), jnp.sort(x), x.argmin()): [(40000,)],
    jnp.fft.rfft2: [(5, 6)],
    jnp.fft.irfft: [(3, 7)],
    jnp.matmul: [(2, 33, 17), (17, 64)],
    test_recognition.centred_norm: [(3, 16), (16,), (16,)],
    test_recognition.rms_norm: [(3, 16), (16,)],
}
SYMBOLIC = ["views", "arithmetic", "indexing", "orderings", "windows", "control_flow"]


def jax_programs():
    for function, shapes in FUNCTIONS.items():
        lowered = jax.jit(function).lower(*(jnp.zeros(shape) for shape in shapes))
        yield from (lowered.as_text(), lowered.as_text(debug_info=True))
    for name in SYMBOLIC:
        yield symbolic.exported(getattr(symbolic, name), "n, 4").mlir_module()


def as_ttnn(programs):
    for text in programs:
        for target in ("cpu", "wormhole"):
            with contextlib.suppress(tegula.Error):
                yield tegula.emit(text, "ttnn", target=target)


def as_bytecode(programs):
    versions = stablehlo.get_current_version(), stablehlo.get_minimum_version()
    for index, text in enumerate(programs):
        with contextlib.suppress(ValueError):  # not every op is portable to every version
            yield stablehlo.serialize_portable_artifact_str(text, versions[index % 4 == 3])
    yield bytes(symbolic.exported(symbolic.views, "n, 4").serialize())


def write(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(dict.fromkeys(seeds)):
        (folder / str(index)).write_bytes(seed.encode() if isinstance(seed, str) else seed)


def main(build):
    corpus = build / "corpus"
    samples = [*op_samples(), *jax_programs()]
    written = [small_programs.SCALE, small_programs.SQUARE, test_shape_dialect.PROGRAM]
    written += Path(__file__).with_name("rare_forms.mlir").read_text().split("// -----\n")
    programs = [*samples, *written, *random_programs(build)]
    texts = [*programs, *as_ttnn(samples)]
    write(corpus / "text", texts)
    write(corpus / "run", texts)
    write(corpus / "bytecode", as_bytecode(programs))
    for name in ("npy", "safetensors"):
        (corpus / name).mkdir(exist_ok=True)
    for index, array in enumerate(ARRAYS):
        np.save(corpus / f"npy/{index}.npy", array)
    tegula.save_weights(corpus / "safetensors/0", {f"w{i}": a for i, a in enumerate(ARRAYS)})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
