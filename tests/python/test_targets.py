"""The model of a card: layouts, memory and numbers, against NumPy written from the documents."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tegula

BF16 = ml_dtypes.bfloat16
SAMPLER = Path(__file__).parents[3] / "shared/conformance/testdata/random_gamma_float64_3_chlo.mlir"


def random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def one_op(name, operands, result, attributes="", location=""):
    types = ", ".join(f"tensor<{t}>" for t in operands)
    arguments = ", ".join(f"%a{i}: tensor<{t}>" for i, t in enumerate(operands))
    names = ", ".join(f"%a{i}" for i in range(len(operands)))
    return f"""func.func @main({arguments}) -> tensor<{result}> {{
      %0 = "{name}"({names}) <{{{attributes}}}> : ({types}) -> tensor<{result}> loc("{location}")
      return %0 : tensor<{result}>\n}}"""


def on_card(program, *inputs, **settings):
    return tegula.compile(program, target="wormhole", **settings)(*inputs)[0]


def mantissa(x, bits):
    return (x.view(np.uint32) >> (23 - bits) << (23 - bits)).view(np.float32).astype(np.float64)


def ties_away_to_bf16(x):
    return ((np.float32(x).view(np.uint32) + 0x8000) >> 16 << 16).view(np.float32)


def partial_factors(a, b):
    """The factors of each of the multiplier's four passes."""
    left = [mantissa(a, 6), mantissa(a, 10) - mantissa(a, 6)]
    right = [mantissa(b, 4), mantissa(b, 9) - mantissa(b, 4)]
    return [(x, y) for x in left for y in right]


def block_floats(x, bits):
    """The host's packing of rows whose length is a multiple of 16."""
    blocks = x.reshape(-1, 16).astype(np.float64)
    unit = 2.0 ** (np.frexp(abs(blocks).max(1, keepdims=True))[1] - bits)
    steps = np.trunc(blocks / unit * 2 ** (24 - bits)) / 2 ** (24 - bits)
    return (
        (np.rint(steps).clip(1 - 2**bits, 2**bits - 1) * unit).reshape(x.shape).astype(np.float32)
    )


PRODUCT = one_op("ttnn.matmul", ["37x96xf32", "96x48xf32"], "37x48xf32", location="net.fc1/mm")
A, B = random(37, 96), random(96, 48, seed=1)


@pytest.mark.parametrize(
    ("passes", "fidelity"), list(enumerate(["lofi", "hifi2", "hifi3", "hifi4"], 1))
)
def test_fidelity_chooses_the_passes(passes, fidelity):
    wanted = sum(x @ y for x, y in partial_factors(A, B)[:passes])
    np.testing.assert_allclose(on_card(PRODUCT, A, B, fidelity=fidelity), wanted, atol=2e-5)


def test_bf16_sums_round_after_every_step():
    a, b = np.rint(A * 200) / 8, np.rint(B * 20)  # so that each step's own sum is exact
    sums = np.zeros((37, 48), np.float32)
    for tile in range(0, 96, 32):
        for x, y in partial_factors(a, b):
            for k in (tile, tile + 16):
                sums = ties_away_to_bf16(sums + x[:, k : k + 16] @ y[k : k + 16])
    np.testing.assert_array_equal(on_card(PRODUCT, a, b, accumulate="bf16"), sums)


@pytest.mark.parametrize(("dtype", "bits"), [("bfloat8_b", 7), ("bfloat4_b", 3)])
def test_weights_are_packed(dtype, bits):
    got = on_card(PRODUCT, A, weights={1: B}, dtype=dtype)
    np.testing.assert_array_equal(got, on_card(PRODUCT, A, block_floats(B, bits)))


def test_overrides_match_whole_module_names():
    low, high = on_card(PRODUCT, A, B, fidelity="lofi"), on_card(PRODUCT, A, B)
    assert not np.array_equal(low, high)
    for choices, wanted in [
        (["fc1=lofi", "hifi4"], low),
        (["fc=lofi"], high),
        (["lofi", "net=hifi4"], high),
    ]:
        np.testing.assert_array_equal(on_card(PRODUCT, A, B, fidelity=choices), wanted)


def test_the_packer_rounds_ties_away_and_has_no_nan():
    x = np.float32([1 + 2**-8, -1 - 2**-8, -0.0, 1e-40, np.nan])
    got = on_card(one_op("ttnn.typecast", ["5xf32"], "5xbf16"), x)
    wanted = np.array([1 + 2**-7, -1 - 2**-7, 0, 0, np.inf], BF16)
    np.testing.assert_array_equal(got.view(np.uint16), wanted.view(np.uint16))


def test_tables_go_through_bf16_and_indices_clamp():
    program = one_op("ttnn.embedding", ["3xi64", "2x1xi64"], "3x1xi64")
    got = on_card(program, np.array([-5, 1, 7]), np.array([[3], [1900]]))
    assert got.ravel().tolist() == [3, 1904, 1904]


@pytest.mark.parametrize(
    ("tiling", "layout"),
    [
        ("padded", "(d0 * 16384 + d1 * 32 + d2, d3), <1x1>, memref<512x1x!ttcore.tile<32x32, f32>"),
        (
            "collapsed",
            "(d0 * 3584 + d1 * 7 + d2, d3), <1x1>, memref<112x1x!ttcore.tile<32x32, f32>",
        ),
    ],
)
def test_tiling_rules(tiling, layout):
    program = one_op("ttnn.cumsum", ["1x512x7x7xf32"], "1x512x7x7xf32", "dim = 0")
    assert layout in tegula.emit(program, target="blackhole", tiling=tiling)


def test_padding_that_does_not_fit_is_named():
    program = one_op("ttnn.exp", ["2000000x1x2xf32"], "2000000x1x2xf32", location="thin")
    text = tegula.emit(program, target="wormhole")
    assert "a peak of 16384000000 bytes" in text
    assert "DOES NOT FIT" in text
    assert "grows from 16000000 to 8192000000 bytes, in thin" in text
    assert "It fits" in tegula.emit(program, target="blackhole")


def test_a_report_gives_each_tensors_bytes():
    program = one_op("ttnn.exp", ["1000x1x2xf32"], "1000x1x2xf32")
    rows = tegula.report(program, target="wormhole", shapes_only=True).tables["ttnn"]
    sizes = [(row["logical_bytes"], row["padded_bytes"]) for row in rows]
    assert sizes == [(8000, 4096000), (8000, 4096000), (8000, None)]  # in, exp, and out


def loop(element, condition, step):
    """Steps %x, which starts from the argument, and returns it. %i counts, and %n is 1000."""
    text = f"""func.func @main(%start: T) -> T {{
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %n = stablehlo.constant dense<1000> : tensor<i32>
      %big = stablehlo.multiply %start, %start : T
      %r:2 = stablehlo.while(%x = %start, %i = %zero) : T, tensor<i32> cond {{
        {condition}
        stablehlo.return %go : tensor<i1>
      }} do {{
        %y = {step} : T
        %j = stablehlo.add %i, %one : tensor<i32>
        stablehlo.return %y, %j : T, tensor<i32>
      }}
      return %r#0 : T\n}}"""
    return re.sub(r"\bT\b", f"tensor<{element}>", text)


BELOW_BIG = "%go = stablehlo.compare LT, %x, %big : (T, T) -> tensor<i1>"
UP_TO_BIG = BELOW_BIG.replace("LT", "LE")


@pytest.mark.parametrize(
    ("element", "start", "step", "wanted"),
    [
        ("i64", np.int64(2**20), "stablehlo.add %x, %x", 2**41),
        ("f64", np.float64(2.0**100), "stablehlo.add %x, %x", 2.0**201),
        ("i8", np.int8(-8), "stablehlo.subtract %x, %start", 72),
    ],
)
def test_a_loop_ends_as_on_the_cpu(element, start, step, wanted):
    """With a card's types the first two would never end, and the last would not start."""
    program = loop(element, UP_TO_BIG, step)
    assert on_card(program, np.array(start)) == wanted
    steps = tegula.report(program, [np.array(start)], target="wormhole").tables["steps"]
    assert [s["accumulated_atol"] for s in steps if s["op"] == "stablehlo.while"] == [0]


COUNTING = "%c = stablehlo.compare {}, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
SMALL = BELOW_BIG.replace("%go", "%s") + "\n"


@pytest.mark.parametrize(
    ("condition", "is_bounded"),
    [
        (COUNTING.format("LT").replace("%c =", "%go ="), True),
        (COUNTING.format("LT") + SMALL + "%go = stablehlo.and %s, %c : tensor<i1>", True),
        (
            COUNTING.format("GE") + SMALL + "%stop = stablehlo.or %c, %s : tensor<i1>\n"
            "%go = stablehlo.not %stop : tensor<i1>",
            True,
        ),
        (COUNTING.format("LT") + SMALL + "%go = stablehlo.or %s, %c : tensor<i1>", False),
        (COUNTING.format("GT") + SMALL + "%go = stablehlo.and %s, %c : tensor<i1>", False),
    ],
)
def test_the_body_stays_on_the_card_if_a_counter_bounds_the_loop(condition, is_bounded):
    text = tegula.emit(loop("f32", condition, "stablehlo.cosine %x"), target="wormhole")
    host_ops = re.search("Host ops: (.*)", text)[1]
    assert "stablehlo.while" in host_ops and "ttnn.add" in host_ops
    assert ("ttnn.cos" not in host_ops) == is_bounded


@pytest.mark.skipif(not SAMPLER.exists(), reason="no ../shared")
def test_a_64_bit_sampler_runs():
    text = "\n".join(line for line in SAMPLER.read_text().splitlines() if "@check." not in line)
    (got,), (wanted,) = (tegula.compile(text, target=name)() for name in ("blackhole", "cpu"))
    # The others have a shape under 1, and take a further 64-bit draw, which the card narrows.
    np.testing.assert_allclose(got[1], wanted[1], rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "grayskull"}, "unknown target"),
        ({"target": "wormhole", "fidelity": "fc1=best"}, "one of lofi, hifi2"),
        ({"target": "wormhole", "colour": "red"}, "unknown setting"),
        ({"dtype": "bf16"}, "a setting of the targets"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(tegula.Error, match=cause):
        tegula.compile(PRODUCT, **options)
