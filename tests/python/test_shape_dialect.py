"""The shape, tensor and arith ops that torch-mlir writes for dynamic shapes."""

import numpy as np
import pytest

import tegula

PROGRAM = """
func.func @main(%x: tensor<?x3xf32>, %y: tensor<?xf32>)
    -> (tensor<?xf32>, tensor<?x?xf32>, tensor<i64>) {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : i64
  %rows = tensor.dim %x, %zero : tensor<?x3xf32>
  %wide = arith.index_cast %rows : index to i64
  %count = arith.muli %wide, %three : i64
  %flat = tensor.from_elements %count : tensor<1xi64>
  %xs = shape.shape_of %x : tensor<?x3xf32> -> tensor<2xindex>
  %ys = shape.shape_of %y : tensor<?xf32> -> tensor<?xindex>
  %fits = shape.cstr_broadcastable %xs, %ys : tensor<2xindex>, tensor<?xindex>
  %sum = shape.assuming %fits -> (tensor<?x3xf32>) {
    %both = shape.broadcast %xs, %ys : tensor<2xindex>, tensor<?xindex> -> tensor<2xindex>
    %z = stablehlo.dynamic_broadcast_in_dim %y, %both, dims = [1]
        : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x3xf32>
    %added = stablehlo.add %x, %z : tensor<?x3xf32>
    shape.assuming_yield %added : tensor<?x3xf32>
  }
  %a = stablehlo.dynamic_reshape %sum, %flat : (tensor<?x3xf32>, tensor<1xi64>) -> tensor<?xf32>
  %two = "chlo.constant_like"(%y) {value = 2.0 : f32} : (tensor<?xf32>) -> tensor<?xf32>
  %scaled = chlo.broadcast_multiply %x, %two : (tensor<?x3xf32>, tensor<?xf32>) -> tensor<?x3xf32>
  %b = tensor.cast %scaled : tensor<?x3xf32> to tensor<?x?xf32>
  %all = shape.num_elements %xs : tensor<2xindex> -> index
  %width = tensor.extract %ys[%zero] : tensor<?xindex>
  %is_less = arith.cmpi slt, %width, %rows : index
  %chosen = arith.select %is_less, %all, %width : index
  %last = arith.index_cast %chosen : index to i64
  %c = tensor.from_elements %last : tensor<i64>
  return %a, %b, %c : tensor<?xf32>, tensor<?x?xf32>, tensor<i64>
}"""


@pytest.mark.parametrize(("width", "chosen"), [(1, 6), (3, 3)])
def test_shapes_follow_the_inputs(width, chosen):
    x, y = np.arange(6, dtype=np.float32).reshape(2, 3), np.arange(1, width + 1, dtype=np.float32)
    a, b, c = tegula.compile(PROGRAM)(x, y)
    np.testing.assert_array_equal(a, (x + y).ravel(), strict=True)
    np.testing.assert_array_equal(b, x * 2, strict=True)
    assert c == chosen
