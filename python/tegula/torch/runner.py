"""Running a program on tensors, which pass by address."""

import ctypes
import weakref
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import torch
from torch.fx import Node

import tegula
from tegula._core import Program as CoreProgram
from tegula.torch.program import Number, Program, inverse, layout_of
from tegula.torch.stablehlo.function import Spec
from tegula.torch.tensors import spec_of
from tegula.torch.translate import op_name

counts: Counter[str] = Counter()
"""How many "programs" have been compiled in this process, and how many "runs" they have had."""


class Runner:
    """Holds an executable for each set of frozen tensors that it has met, while those live."""

    def __init__(self, program: Program, frozen: Collection[Node], keywords: Mapping[str, Any]):
        self._program = CoreProgram(program.text, "graph")
        self._keywords = keywords
        self._numbers, self._errors = program.numbers, program.errors
        places = range(len(program.tensors))
        self._frozen = [
            i for i in places if program.tensors[i] in frozen and i not in program.mutated
        ]
        self._live = sorted(set(places).difference(self._frozen))
        self._mutated = [(i, self._live.index(i)) for i in program.mutated]
        layouts = dict(enumerate(map(layout_of, program.tensors)))
        self._permuted = {i: order for i, order in layouts.items() if order != sorted(order)}
        self._outputs = [(layout_of(node), node.meta["val"].dtype) for node in program.outputs]
        self._unguarded = [
            (i, op_name(node), spec_of(node.meta["val"]))
            for i, node in enumerate(program.tensors)
            if node.op != "placeholder"
        ]
        self._executables: dict[tuple[int, ...], tuple[tegula.Executable, list[Any] | None]] = {}

    def _compile(self, key: tuple[int, ...], tensors: Sequence[Any], views: Sequence[Any]) -> None:
        weights = {i: views[i].detach().contiguous() for i in self._frozen}
        executable = tegula.compile(self._program, weights=weights, **self._keywords)
        is_dynamic = any(None in port.shape for port in executable.inputs)
        self._executables[key] = executable, None if is_dynamic else self._shapes(executable)
        for i in self._frozen:
            weakref.finalize(tensors[i], _forget, weakref.ref(self), key)
        counts["programs"] += 1

    def _shapes(self, executable: tegula.Executable) -> list[Any]:
        return [
            [port.shape[d] for d in inverse(order)]
            for port, (order, _) in zip(executable.outputs, self._outputs, strict=False)
        ]

    def run(self, tensors: Sequence[torch.Tensor], numbers: Sequence[Any]) -> list[torch.Tensor]:
        for i, name, spec in self._unguarded:
            _require(tensors[i], name, spec)
        views = list(tensors)
        for i, order in self._permuted.items():
            views[i] = views[i].permute(order)
        key = tuple([id(tensors[i]) for i in self._frozen])
        if key not in self._executables:
            self._compile(key, tensors, views)
        executable, shapes = self._executables[key]
        inputs = [views[i].contiguous() for i in self._live]
        inputs += map(_as_tensor, self._numbers, numbers)
        if shapes is None:
            executable = executable.specialise(*[x.shape for x in inputs])
            shapes = self._shapes(executable)
        outputs = [
            torch.empty_permuted(shape, order, dtype=dtype, device="cpu")
            for shape, (order, dtype) in zip(shapes, self._outputs, strict=True)
        ]
        fault = ctypes.c_int32()
        results: list[Any] = outputs + [inputs[at] for _, at in self._mutated]
        executable.run_at(inputs, [*results, ctypes.addressof(fault)] if self._errors else results)
        counts["runs"] += 1
        if fault:
            error, message = self._errors[fault.value - 1]
            raise error(message)
        for i, at in self._mutated:
            if inputs[at] is not views[i]:
                views[i].detach().copy_(inputs[at])
        return outputs


def _require(tensor: torch.Tensor, name: str, spec: Spec) -> None:
    """Dynamo guards a graph's inputs, but nothing holds an eager op to what it was traced as."""
    sizes = zip(tensor.shape, spec.shape, strict=False)
    has_shape = all(size == traced for size, traced in sizes if isinstance(traced, int))
    if not (
        has_shape
        and tensor.dim() == len(spec.shape)
        and tensor.dtype == spec.dtype
        and tensor.is_cpu
    ):
        raise tegula.Error(
            f"{name} gave {tensor.dtype}{list(tensor.shape)} on {tensor.device}, "
            f"but was traced as {spec.dtype}{list(spec.shape)} on the CPU"
        )


def _forget(reference: weakref.ref[Runner], key: tuple[int, ...]) -> None:
    if runner := reference():
        runner._executables.pop(key, None)


def _as_tensor(number: Number, value: Any) -> torch.Tensor:
    if number.source.dim is not None:
        value = value.shape[number.source.dim]
    if number.is_size:
        return torch.empty(max(value, 0), max(-value, 0), 0, dtype=torch.bool, device="cpu")
    return torch.tensor(value, dtype=number.dtype, device="cpu")
