"""Small programs that several tests of the front ends use."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "examples/demo"


def identity(*types):
    tensors = [f"tensor<{t}>" for t in types]
    arguments = ", ".join(f"%a{i}: {t}" for i, t in enumerate(tensors))
    names, listed = ", ".join(f"%a{i}" for i in range(len(types))), ", ".join(tensors)
    return f"func.func @main({arguments}) -> ({listed}) {{\n  return {names} : {listed}\n}}\n"


def type_of(array, dtype):
    return "".join(f"{size}x" for size in array.shape) + dtype


SCALE = """
func.func @main(%x: tensor<4xf32> {tf.aliasing_output = 0 : i32} loc("x"),
                %w: tensor<4xf32> loc("params['layers'][0]['w']")) -> tensor<4xf32> {
  %0 = stablehlo.reverse %w, dims = [0] : tensor<4xf32>
  %1 = stablehlo.multiply %x, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}
"""

SQUARE = """
func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %0 = stablehlo.multiply %x, %x : tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
"""

ENDLESS = """
func.func @main() -> tensor<i32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.while(%i = %one) : tensor<i32> cond {
    %c = stablehlo.compare NE, %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %n = stablehlo.negate %i : tensor<i32>
    stablehlo.return %n : tensor<i32>
  }
  return %0 : tensor<i32>
}
"""
