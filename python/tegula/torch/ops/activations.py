"""Activations, spelled in the forms that the compiler recognises."""

import math

from tegula.torch.ops.elementwise import formula
from tegula.torch.ops.table import Call, aten, lowers
from tegula.torch.stablehlo.value import Value

formula(lambda x: x.apply("maximum", 0), aten.relu)
formula(lambda x: x * x.apply("logistic"), aten.silu)


@lowers(aten.hardtanh)
def hardtanh(call: Call, x: Value, low: float = -1, high: float = 1) -> Value:
    return call.wide(x).apply("maximum", low).apply("minimum", high)


@lowers(aten.leaky_relu)
def leaky_relu(call: Call, x: Value, slope: float = 0.01) -> Value:
    x = call.wide(x)
    return (x > 0).select(x, x * slope)


@lowers(aten.gelu)
def gelu(call: Call, x: Value, approximate: str = "none") -> Value:
    x = call.wide(x)
    if approximate == "tanh":
        curve = ((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)).apply("tanh")
    else:
        curve = (x * math.sqrt(0.5)).apply("chlo.erf")
    return x * 0.5 * (curve + 1)
