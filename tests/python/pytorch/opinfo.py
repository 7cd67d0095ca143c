"""Compares Tegula with eager on PyTorch's own OpInfo samples.

Run as a script, it takes every sample of every op and prints the counts.
"""

import argparse
import functools
import warnings
from collections import Counter

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._functorch.aot_autograd import aot_function
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

import tegula
from tegula.torch.compiler import compile_aten
from tegula.torch.decompositions import decompositions

# Their results are random or uninitialised, so there is nothing to compare.
UNDETERMINED = ("empty", "rand", "dropout", "resize", "normal", "bernoulli", "multinomial", "rrelu")
UNDETERMINED += ("uniform", "cauchy", "exponential", "geometric", "attention", "fractional")
OPS = {
    ".".join(filter(None, (op.name, op.variant_test_name))): op
    for op in op_db
    if not any(word in op.name for word in UNDETERMINED)
}


def outcome(op, sample, **keywords):
    """Is "agrees", "falls back" or "not traced", or raises."""
    leaves, structure = pytree.tree_flatten(((sample.input, *sample.args), sample.kwargs))
    places = [i for i, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]
    reached = []

    def function(*tensors):
        given = dict(zip(places, tensors))
        args, kwargs = pytree.tree_unflatten(
            [given.get(i, x) for i, x in enumerate(leaves)], structure
        )
        return [
            x for x in pytree.tree_leaves(op.op(*args, **kwargs)) if isinstance(x, torch.Tensor)
        ]

    def compiler(module, inputs):
        reached.append(True)
        return compile_aten(module, inputs, weights=(), fallback=False, **keywords)

    tensors = [leaves[i] for i in places]
    try:
        with enable_python_dispatcher():
            got = aot_function(function, compiler, decompositions=decompositions())(*tensors)
    except Exception as error:
        if not reached:
            return "not traced"
        if isinstance(error, tegula.Error) and "no lowering" in str(error):
            return "falls back"
        raise
    torch.testing.assert_close(got, function(*tensors), equal_nan=True, **tolerance(got))
    return "agrees"


def tolerance(results):
    """Sums come in another order than eager's. Integers must be equal."""
    has_floats = any(x.is_floating_point() for x in results)
    return {"rtol": 1e-4, "atol": 1e-4} if has_floats else {}


def samples(op, dtype, most=None):
    """At most `most`, evenly spaced."""
    if dtype not in op.supported_dtypes("cpu"):
        return []
    torch.manual_seed(0)
    found = list(op.sample_inputs("cpu", dtype))
    return found[:: -(-len(found) // most)] if most and found else found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", default=list(OPS))
    parser.add_argument("--most", type=int, help="samples of each op and dtype")
    parser.add_argument("--reference", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    run = functools.partial(outcome, reference=args.reference)
    for dtype in (torch.float32, torch.int64):
        by_sample, by_op = Counter(), Counter()
        for name in args.ops:
            seen = Counter()
            for sample in samples(OPS[name], dtype, args.most):
                try:
                    seen[run(OPS[name], sample)] += 1
                except Exception as error:
                    if not seen["fails"]:
                        print(
                            f"{name} {dtype}: {error!r:.300}\n    {sample.summary():.300}",
                            flush=True,
                        )
                    seen["fails"] += 1
                if seen.total() == 5 and not seen["agrees"] + seen["fails"]:
                    break
            by_sample += seen
            by_op.update(
                +seen
                and [next(k for k in ("fails", "agrees", "falls back", "not traced") if seen[k])]
            )
        print(dtype, "ops:", dict(by_op), "samples:", dict(by_sample), flush=True)


if __name__ == "__main__":
    main()
