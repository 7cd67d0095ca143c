import json
import os
import struct

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

import tegula
from small_programs import SCALE, identity, type_of

ARRAY = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.fixture
def copy(cli, tmp_path):
    """Sends x.npy through an identity program."""

    def run(tensor="2x3x4xf32", output="y.npy", **options):
        (tmp_path / "p.mlir").write_text(identity(tensor))
        return cli("run", "p.mlir", "--input", "x.npy", "--output", output, **options)

    np.save(tmp_path / "x.npy", ARRAY)
    return run


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "code, name", [("<f4", "f32"), (">i2", "i16"), (">c16", "complex<f64>"), ("?", "i1")]
)
def test_npy_versions_orders_and_byte_orders(copy, tmp_path, version, order, code, name):
    array = np.asarray(ARRAY * (1 - 2j if "c" in code else 1), code, order)
    with open(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    copy(type_of(array, name))
    result = np.load(tmp_path / "y.npy")
    assert result.dtype == array.dtype.newbyteorder("=") and np.array_equal(result, array)


@pytest.mark.parametrize(
    "array, name",
    [
        (np.float64(2.5), "f64"),
        (np.zeros((0, 3), np.uint8), "ui8"),
        (np.arange(100_000), "i64"),
        (ARRAY.astype(ml_dtypes.bfloat16), "bf16"),
        (ARRAY.astype(ml_dtypes.float8_e4m3fn), "f8E4M3FN"),
        (ARRAY.astype(ml_dtypes.float8_e5m2), "f8E5M2"),
    ],
)
def test_npy_odd_arrays(copy, tmp_path, array, name):
    np.save(tmp_path / "x.npy", array)
    copy(type_of(array, name))
    assert np.array_equal(np.load(tmp_path / "y.npy").view(array.dtype), array)


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda data: b"", "the file is empty"),
        (lambda data: data[:40], "header is truncated"),
        (lambda data: data[:-1], "truncated: it has 95 of the array's 96 bytes"),
        (lambda data: data + data, "224 more bytes follow"),
        (lambda data: b"1,2,3\n4,5,6\n", "not a .npy file"),
        (lambda data: b"PK\3\4" + data, ".npz"),
        (lambda data: data.replace(b"NUMPY\1", b"NUMPY\4"), "version 4"),
        (lambda data: data.replace(b"<f4", b"<U1"), "dtype '<U1' is not supported"),
        (lambda data: data.replace(b"(2, 3", b"(-2,3"), "no valid 'shape'"),
        (lambda data: data.replace(b"4), }" + b" " * 20, b"9" * 21 + b"), }"), "over the limit"),
    ],
)
def test_bad_npy_files_say_what_is_wrong(copy, tmp_path, spoil, message):
    path = tmp_path / "x.npy"
    path.write_bytes(spoil(path.read_bytes()))
    error = copy(status=1).stderr
    assert error.startswith("x.npy: error: ") and message in error
    assert not (tmp_path / "y.npy").exists()


def test_a_full_disk_is_an_error(copy):
    assert "No space left" in copy(output="/dev/full", status=1).stderr


def test_a_failed_write_leaves_the_old_file_and_no_other(copy, tmp_path):
    (tmp_path / "y.npy").write_text("old")
    assert "y.npy: error: cannot write" in copy(status=1, under="prlimit --fsize=150").stderr
    assert (tmp_path / "y.npy").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["p.mlir", "x.npy", "y.npy"]


def test_no_output_changes_unless_all_can_be_written(cli, tmp_path):
    (tmp_path / "p.mlir").write_text(identity("2x3x4xf32", "2x3x4xf32"))
    (tmp_path / "y.npy").write_text("old")
    np.save(tmp_path / "x.npy", ARRAY)
    outputs = ["--output", "y.npy", "--output", "absent/z.npy"]
    cli("run", "p.mlir", *["--input", "x.npy"] * 2, *outputs, status=1)
    assert (tmp_path / "y.npy").read_text() == "old"


def test_writing_follows_links_and_keeps_permissions(copy, tmp_path):
    target = tmp_path / "ziel ü.npy"
    target.touch(0o600)
    (tmp_path / "y.npy").symlink_to(target)
    copy()
    assert np.array_equal(np.load(target), ARRAY) and target.stat().st_mode & 0o777 == 0o600


WEIGHTS = {
    "flags": np.array([True, False, True]),
    'naïve "name"': ARRAY,
    "wide": np.arange(5),
    "scalar": np.array(1.5, np.float16),
    "empty": np.zeros((0, 2), np.int8),
}


@pytest.mark.parametrize(
    "save, load",
    [
        (tegula.save_weights, safetensors.numpy.load_file),
        (
            lambda path, arrays: safetensors.numpy.save_file(arrays, path, {"a": "b"}),
            tegula.load_weights,
        ),
    ],
)
def test_safetensors_agree_with_the_library_of_that_name(tmp_path, save, load):
    save(tmp_path / "w", WEIGHTS)
    loaded = load(tmp_path / "w")
    assert loaded.keys() == WEIGHTS.keys()
    for name, array in WEIGHTS.items():
        assert loaded[name].dtype == array.dtype and np.array_equal(loaded[name], array)


def test_saved_weights_are_aligned_and_load_read_only(tmp_path):
    tegula.save_weights(tmp_path / "w", WEIGHTS | {"large": np.ones((2**14, 2), np.float32).T})
    loaded = tegula.load_weights(tmp_path / "w")
    assert all(array.flags.aligned and not array.flags.writeable for array in loaded.values())
    assert loaded["large"].ctypes.data % 64 == 0


def safetensors_file(data=bytes(16), **fields):
    entry = {"dtype": "F32", "shape": [4], "data_offsets": [0, 16]} | fields
    header = json.dumps({"layers.0.w": entry}).encode()
    return struct.pack("<Q", len(header)) + header + data


@pytest.mark.parametrize(
    "contents, message",
    [
        (b"", "empty"),
        (b"PK\3\4 a PyTorch checkpoint", "not a safetensors file"),
        (b"version https://git-lfs.example/spec/v1\n", "Git LFS pointer"),
        (safetensors_file()[:20], "header is truncated"),
        (safetensors_file(bytes(15)), "truncated: 'layers.0.w' ends at byte 16 of 15"),
        (safetensors_file(shape=[5]), "needs 20 bytes"),
        (safetensors_file(shape=[-4]), "bad size"),
        (safetensors_file(shape=[2**62, 4]), "over the limit"),
        (safetensors_file(data_offsets=[-16, 0]), "from -16 to 0"),
        (safetensors_file(dtype="Q4"), "dtype Q4"),
        (safetensors_file(dtype=None), "malformed"),
        (safetensors_file(dtype="I32"), "expected tensor<4xf32>, but got tensor<4xi32>"),
    ],
)
def test_bad_weights_say_what_is_wrong(cli, tmp_path, contents, message):
    (tmp_path / "w").write_bytes(contents)
    assert message in cli("run", "-", "--weights", "w", input=SCALE, status=1).stderr


def test_a_header_cannot_swell_past_the_memory_limit(cli, tmp_path):
    (tmp_path / "w").write_bytes(safetensors_file(padding=[{}] * 200_000))
    done = cli("compile", "-", "--weights", "w", "--memory-limit", 20, input=SCALE, status=1)
    assert "out of memory" in done.stderr
    cli("compile", "-", "--weights", "w", "--memory-limit", 200, input=SCALE)
