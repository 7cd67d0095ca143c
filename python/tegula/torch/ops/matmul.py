"""Matrix products. Those of narrow floats accumulate, and add their bias, in f32."""

from tegula.torch.ops.elementwise import scaled
from tegula.torch.ops.table import Call, aten, lowers, widened
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.value import Value


@lowers(aten.mm, aten.bmm, aten._int_mm)
def product(call: Call, a: Value, b: Value, *_: object) -> Value:
    return ops.matmul(a, b, widened(call.dtype))


@lowers(aten.addmm.default, aten.baddbmm.default)
def add_product(
    call: Call, bias: Value, a: Value, b: Value, beta: float = 1, alpha: float = 1
) -> Value:
    y = scaled(product(call, a, b), alpha)
    return y if beta == 0 else y + scaled(call.wide(bias), beta)
