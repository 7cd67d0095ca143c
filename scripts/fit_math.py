"""Fits the polynomials of src/kernels/vector/math/, and prints its tables.h.

python scripts/fit_math.py | clang-format-22 > src/kernels/vector/math/tables.h
"""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Function = Callable[[float], float]

PIECES = 16
MOST_DEGREE = 6
TANH_TERMS_END = 0.875


def minimax(basis: Array, target: Array) -> Array:
    """Coefficients with the least worst error, by Lawson's reweighted least squares."""
    weights = np.ones(len(target))
    for _ in range(200):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis * root[:, None], target * root)[0]
        weights *= np.abs(basis @ solution - target) + 1e-30
        weights /= weights.sum()
    return np.asarray(solution, np.float64)


def fit(
    t: Array, y: Array, known: list[float], degree: int, unit: Array | None = None
) -> list[float]:
    """Extends `known` to a polynomial in t near y, making up for each term's rounding to f32.

    Errors are measured in `unit`, which is y by default.
    """
    unit = y if unit is None else unit
    terms = list(known)
    while len(terms) <= degree:
        rest = y - sum(term * t**power for power, term in enumerate(terms))
        basis = t[:, None] ** np.arange(len(terms), degree + 1)
        terms.append(float(np.float32(minimax(basis / unit[:, None], rest / unit)[0])))
    return terms


def piece(function: Function, low: float, high: float, degree: int) -> list[float]:
    """The centre, then the terms. The first piece is centred on zero, where it is exact."""
    x = np.linspace(low, high, 401)[1:]
    y = np.array([function(value) for value in x])
    if low == 0:
        slope = (function(1e-6) - function(-1e-6)) / 2e-6
        return [0, *fit(x, y, [function(0), float(np.float32(slope))], degree)]
    # A centre whose value is nearly an f32 spares the constant term its rounding error.
    centres = [float(np.float32((low + high) / 2 + step / 8192)) for step in range(-32, 33)]
    centre = min(centres, key=lambda at: abs(float(np.float32(function(at))) - function(at)))
    return [centre, *fit(x - centre, y, [], degree)]


def literals(values: Iterable[float]) -> str:
    return "{" + ", ".join(f"{np.float32(value)!s}F" for value in values) + "}"


def piecewise(name: str, function: Function, degree: int, offset: int, limit: float) -> str:
    """Pieces split each octave of x + offset evenly. The last holds the limit at infinity."""
    per_octave = 4 * offset
    edges = [
        offset * (2 ** (i // per_octave) * (1 + i % per_octave / per_octave) - 1)
        for i in range(PIECES)
    ]
    pieces = [piece(function, low, high, degree) for low, high in zip(edges, edges[1:])]
    pieces.append([edges[-1], limit] + [0] * degree)
    shift = 23 - int(math.log2(per_octave))
    # The leading bits of x + offset index the tables as they are.
    first = int(np.float32(offset).view(np.uint32)) >> shift
    centres, *terms = np.roll(np.array(pieces), first % PIECES, axis=0).T
    rows = ", ".join(map(literals, terms))
    fields = f"{offset}, {edges[-1]}F, {shift}, {degree}, {literals(centres)}, {{{rows}}}"
    return f"static const piecewise {name} = {{{fields}}};\n"


def normal_tail(x: float) -> float:
    return math.erfc(x / math.sqrt(2)) / 2


def tanh_tail(x: float) -> float:
    return 1 / (1 + math.exp(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def polynomial(name: str, meaning: str, terms: list[float]) -> None:
    print(f"/* {meaning} */\nstatic const float {name}_terms[] = {literals(terms)};\n")


def exponent_terms(t: Array, y: Array, known: list[float], degree: int) -> list[float]:
    """For log2(y), with the least error in y itself, and no wild one where y is tiny."""
    return fit(t, np.log2(y), known, degree, 1 / (y + 1e-6))


def print_polynomials() -> None:
    erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)
    x = np.linspace(-0.25, 0.5, 2000)
    terms = fit(x, np.log1p(x), [0, 1], 9)[2:]
    polynomial("log", "(log(1 + x) - x) / x^2 for x from -1/4 to 1/2.", terms)
    x = np.linspace(-0.3467, 0.3467, 2000)
    terms = fit(x, np.expm1(x), [0, 1], 6)[2:]
    polynomial("expm1", "(expm1(x) - x) / x^2 for |x| up to ln 2 / 2.", terms)
    x = np.linspace(-0.5, 0.5, 2000)
    polynomial("exp2", "2^x for |x| up to 1/2.", fit(x, 2**x, [1], 5))

    x = np.linspace(0, TANH_TERMS_END, 2000)[1:]
    print(f"constexpr float TANH_TERMS_END = {TANH_TERMS_END}F;")
    polynomial("tanh", "(tanh(x) - x) / x^3, in x^2.", fit(x * x, np.tanh(x) / x, [1], 6)[1:])
    x = np.linspace(0, 1, 2000)[1:]
    terms = fit(x * x, erf(x) / x - 1, [], 6, erf(x) / x)
    polynomial("erf", "erf(x) / x - 1, in x^2, for x up to 1.", terms)
    x = np.linspace(1, 4, 2000)
    terms = exponent_terms(x - 1, erfc(x), [], 5)
    polynomial("erfc_exponent", "log2(erfc(1 + x)) for x up to 3.", terms)
    x = np.linspace(0, 10.1, 4000)
    smooth = erfc(x) * np.exp(x * x) * (1 + 2 * x)
    terms = fit(x / (x + 2), smooth - 1, [0], 10, smooth)
    polynomial("erfc", "erfc(x) * exp(x^2) * (1 + 2x) - 1, in x / (x + 2).", terms)
    x = np.linspace(0, 6, 2000)
    terms = exponent_terms(x, erfc(x / math.sqrt(2)) / 2, [-1], 8)
    x = np.arange(6, 20, 1 / 256)
    end = x[np.argmax(np.polynomial.polynomial.polyval(x, terms) < -126.75)]
    print(f"constexpr float GELU_TAIL_END = {end}F;")
    polynomial("gelu_tail_exponent", "log2 of the normal tail, which ends at -127.", terms)


def main() -> None:
    print(f"""/* Written by scripts/fit_math.py. */
#pragma once

enum {{ PIECES = {PIECES}, MOST_PIECE_DEGREE = {MOST_DEGREE} }};

/* A function of x >= 0, constant from `end` on. The bits of x + offset, shifted, choose a piece,
 * which is a polynomial in x - centre. */
typedef struct piecewise {{
  float offset, end;
  int shift, degree;
  float centres[PIECES], terms[MOST_PIECE_DEGREE + 1][PIECES];
}} piecewise;
""")
    print(piecewise("tanh_pieces", math.tanh, 6, 1, 1))
    print(piecewise("erf_pieces", math.erf, 5, 2, 1))
    print(piecewise("gelu_tail_pieces", normal_tail, 5, 2, 0))
    print(piecewise("gelu_tanh_tail_pieces", tanh_tail, 5, 2, 0))
    powers = literals(2 ** (i / PIECES) for i in range(PIECES))
    print(f"static const float fractional_powers_of_two[PIECES] = {powers};\n")
    print_polynomials()


if __name__ == "__main__":
    main()
