// Seeds with the syntax and the ops that the generators never write.
!pair = tuple<tensor<2xf32>, tuple<tensor<i32>, !stablehlo.token>>
func.func @main(%x: tensor<2xf32>, %i: tensor<i32>, %p: tensor<i1>) -> tuple<tensor<2xf32>> {
  %token = stablehlo.after_all : !stablehlo.token
  %inner = stablehlo.tuple %i, %token : tuple<tensor<i32>, !stablehlo.token>
  %pair = stablehlo.tuple %x, %inner : !pair
  %same = "stablehlo.if"(%p) ({stablehlo.return %pair : !pair}, {stablehlo.return %pair : !pair}) : (tensor<i1>) -> !pair
  %y = stablehlo.get_tuple_element %same[0] : (!pair) -> tensor<2xf32>
  %one = stablehlo.tuple %y : tuple<tensor<2xf32>>
  return %one : tuple<tensor<2xf32>>
}
// -----
func.func @main(%t: tuple<tensor<3xi32>, tuple<tensor<2xf32>>>) -> tensor<3xi32> {
  %x = stablehlo.get_tuple_element %t[0] : (tuple<tensor<3xi32>, tuple<tensor<2xf32>>>) -> tensor<3xi32>
  return %x : tensor<3xi32>
}
// -----
!whole = tensor<2x3x!quant.uniform<i8:f32, 0.5:3>>
!rows = tensor<2x3x!quant.uniform<i8<-7:7>:f32:0, {0.5:1, 2.0:0}>>
func.func @main(%x: tensor<2x3xf32>, %q: !whole) -> (tensor<2x3xf32>, !whole) {
  %rows = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> !rows
  %back = stablehlo.uniform_dequantize %rows : (!rows) -> tensor<2x3xf32>
  %c = stablehlo.constant() {value = dense<5> : tensor<2x3xi8>} : () -> !whole
  %sum = stablehlo.add %q, %c : !whole
  %turned = stablehlo.reverse %sum, dims = [1] : !whole
  return %back, %turned : tensor<2x3xf32>, !whole
}
// -----
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = "stablehlo.all_gather"(%x) {all_gather_dim = 0 : i64, replica_groups = dense<[[0]]> : tensor<1x1xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  %b = "stablehlo.all_reduce"(%a) ({^bb0(%l: tensor<f32>, %r: tensor<f32>):
    %s = stablehlo.add %l, %r : tensor<f32>
    stablehlo.return %s : tensor<f32>
  }) {replica_groups = dense<[[0]]> : tensor<1x1xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  %c = "stablehlo.collective_permute"(%b) {source_target_pairs = dense<[[0, 0]]> : tensor<1x2xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  return %c : tensor<4xf32>
}
// -----
func.func @main(%x: tensor<2xf32>) {
  %c = stablehlo.constant dense<"0x0000803F00000040"> : tensor<2xf32>
  %r = stablehlo.constant dense_resource<blob> : tensor<2xf32>
  check.expect_almost_eq_const %r, dense<[1.0, 0x40000000]> : tensor<2xf32>
  check.expect_close %c, %r, max_ulp_difference = 3 : tensor<2xf32>, tensor<2xf32>
  check.expect_eq %c, %x : tensor<2xf32>
  return
}
{-# dialect_resources: {builtin: {blob: "0x040000000000803F00000040"}} #-}
// -----
func.func @main(%x: tensor<2x3xf32>, %y: tensor<3xf32>) -> tensor<2xf32> {
  %a = stablehlo.broadcast %y, sizes = [2] : (tensor<3xf32>) -> tensor<2x3xf32>
  %b = chlo.broadcast_add %a, %y {broadcast_dimensions = array<i64: 1>} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %c = stablehlo.custom_call @Sharding(%b) {mhlo.sharding = "{replicated}"} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %d = stablehlo.composite "my.sum" %c, %x {decomposition = @sum, composite_attributes = {k = 2 : i64}} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %e = stablehlo.dot %d, %y : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
  return %e : tensor<2xf32>
}
func.func private @sum(%l: tensor<2x3xf32>, %r: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %s = stablehlo.add %l, %r : tensor<2x3xf32>
  return %s : tensor<2x3xf32>
}
// -----
func.func @main(%x: tensor<1x5x6x4xf32>, %w: tensor<4x2x3x3xf32>) -> (tensor<1x9x11x4xf32>, tensor<1x2x3x4xf32>) {
  %up = "ttnn.conv_transpose2d"(%x, %w) <{stride = array<i32: 2, 2>, padding = array<i32: 1, 1, 1, 1>, output_padding = array<i32: 0, 0>, dilation = array<i32: 1, 1>, groups = 2 : i32}> : (tensor<1x5x6x4xf32>, tensor<4x2x3x3xf32>) -> tensor<1x9x11x4xf32>
  %mean = "ttnn.avg_pool2d"(%x) <{kernel_size = array<i32: 2, 2>, stride = array<i32: 2, 2>, padding = array<i32: 0, 0, 0, 0>, dilation = array<i32: 1, 1>}> : (tensor<1x5x6x4xf32>) -> tensor<1x2x3x4xf32>
  return %up, %mean : tensor<1x9x11x4xf32>, tensor<1x2x3x4xf32>
}
// -----
func.func @main(%q: tensor<1x4x5x8xf32>, %k: tensor<1x2x7x8xf32>, %m: tensor<1x1x5x7xi1>) -> tensor<1x4x5x8xf32> {
  %y = "ttnn.scaled_dot_product_attention"(%q, %k, %k, %m) <{is_causal = false, scale = 0.5 : f32}> : (tensor<1x4x5x8xf32>, tensor<1x2x7x8xf32>, tensor<1x2x7x8xf32>, tensor<1x1x5x7xi1>) -> tensor<1x4x5x8xf32>
  return %y : tensor<1x4x5x8xf32>
}
