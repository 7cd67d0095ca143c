"""Matrix products. Those of narrow floats accumulate, and add their bias, in f32."""

from tegula.torch.ops.elementwise import scaled
from tegula.torch.ops.table import Call, aten, lowers, widened
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.value import Value


@lowers(aten.mm, aten._int_mm)
def product(call: Call, a: Value, b: Value, *_: object) -> Value:
    return ops.matmul(a, b, widened(call.dtype))


@lowers(aten.bmm)
def batched_product(call: Call, a: Value, b: Value, *_: object) -> Value:
    """Not widened, so that it can be the end of an attention."""
    return ops.matmul(a, b, call.dtype)


@lowers(aten.addmm.default, aten.baddbmm.default)
def add_product(
    call: Call, bias: Value, a: Value, b: Value, beta: float = 1, alpha: float = 1
) -> Value:
    y = scaled(product(call, a, b), alpha)
    return y if beta == 0 else y + scaled(call.wide(bias), beta)
