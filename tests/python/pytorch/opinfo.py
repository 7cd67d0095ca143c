"""Compares Tegula with eager on PyTorch's own OpInfo samples.

Run as a script, it takes every sample of every op and prints the counts.
"""

import argparse
import gc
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
from tegula.torch.ops.table import find_lowering

OPS = {".".join(filter(None, (op.name, op.variant_test_name))): op for op in op_db}
# An op is counted under the first of these that any of its samples has.
OUTCOMES = "differs", "agrees", "has the right form", "falls back", "not traced"


def tensors_in(tree):
    return [x for x in pytree.tree_leaves(tree) if isinstance(x, torch.Tensor)]


def as_function(op, sample):
    """The call as a function of its tensors alone, and those tensors."""
    call = (sample.input, *sample.args), sample.kwargs

    def function(*tensors):
        given = iter(tensors)
        args, kwargs = pytree.tree_map_only(torch.Tensor, lambda _: next(given), call)
        return tensors_in(op.op(*args, **kwargs))

    return function, tensors_in(call)


def has_no_fixed_values(op, graph):
    """Whether the results are uninitialised or random."""
    return any(word in op.name for word in ("empty", "resize")) or any(
        torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
        and not find_lowering(node.target)
        for node in graph.nodes
    )


def assert_agrees(got, wanted):
    """Sums of floats come in another order than eager's. Integers must be equal."""
    for x, y in zip(got, wanted, strict=True):
        tolerance = 1e-4 if y.is_floating_point() else 0
        torch.testing.assert_close(x, y, equal_nan=True, rtol=tolerance, atol=tolerance)


def assert_top_k_agrees(sample, got, wanted):
    """PyTorch does not say which of several equal values is taken."""
    (values, indices), dim = got, (*sample.args, -1)[1]
    assert_agrees([values, sample.input.gather(dim, indices)], [wanted[0]] * 2)
    assert indices.dim() == 0 or indices.sort(dim).values.diff(dim=dim).all()


def outcome(op, sample, dynamic=False, **keywords):
    """One of OUTCOMES, but that a difference raises."""
    function, tensors = as_function(op, sample)
    graphs = []

    def compiler(module, inputs):
        graphs.append(module.graph)
        return compile_aten(module, inputs, weights=(), fallback=False, **keywords)

    compiled = aot_function(function, compiler, decompositions=decompositions(), dynamic=dynamic)
    try:
        with enable_python_dispatcher():
            got = compiled(*tensors)
    except Exception as error:
        if not graphs:
            return "not traced"
        if isinstance(error, tegula.Error) and "no lowering" in str(error):
            return "falls back"
        raise
    wanted = function(*tensors)
    if has_no_fixed_values(op, graphs[0]):
        assert [(x.shape, x.dtype) for x in got] == [(x.shape, x.dtype) for x in wanted]
        return "has the right form"
    if op.name == "topk":
        assert_top_k_agrees(sample, got, wanted)
    else:
        assert_agrees(got, wanted)
    return "agrees"


def samples(op, dtype, most=None):
    """At most `most`, evenly spaced."""
    if dtype not in op.supported_dtypes("cpu"):
        return []
    torch.manual_seed(0)
    found = list(op.sample_inputs("cpu", dtype))
    return found[:: -(-len(found) // most)] if most and found else found


def count_outcomes(name, dtype, most, **keywords):
    """Prints the first difference."""
    seen = Counter()
    for sample in samples(OPS[name], dtype, most):
        try:
            seen[outcome(OPS[name], sample, **keywords)] += 1
        except Exception as error:
            if not seen["differs"]:
                print(f"{name} {dtype}: {error!r:.300}\n    {sample.summary():.300}")
            seen["differs"] += 1
    return seen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", default=list(OPS))
    parser.add_argument("--most", type=int, help="samples of each op and dtype")
    parser.add_argument("--dynamic", action="store_true", help="trace with symbolic sizes")
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each op's counts")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    gc.freeze()  # or each collection walks all that PyTorch's tests have imported
    for dtype in (torch.float32, torch.int64):
        by_sample, by_op = Counter(), Counter()
        for name in args.ops:
            seen = count_outcomes(
                name, dtype, args.most, dynamic=args.dynamic, reference=args.reference
            )
            if seen and args.verbose:
                print(name, dtype, dict(seen))
            by_sample += seen
            by_op.update([each for each in OUTCOMES if seen[each]][:1])
        print(dtype, "ops:", dict(by_op), "samples:", dict(by_sample))
    gc.unfreeze()


if __name__ == "__main__":
    main()
