"""Passes MLIR contexts on from one small program to the next.

JAX makes a context for each program, which takes longer than lowering and compiling a small one,
and each that stays alive slows the making of the next. A context is passed on only once its
program is compiled, so threads never build in the same one. It frees nothing until all of its
programs are gone, so it takes only small ones, and only so many.
"""

from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from tegula.jax.as_cpu import PLATFORM

_PROGRAMS_PER_CONTEXT = 64
_MOST_EQUATIONS = 1024
_ELEMENTS_PER_EQUATION = 16  # of a constant, which take about as much memory

_spare: deque[Any] = deque(maxlen=1)
_may_share = ContextVar("may_share", default=False)


def _is_small(program: ClosedJaxpr) -> bool:
    pending: list[Any] = [program]
    size = 0
    while pending and size <= _MOST_EQUATIONS:
        part = pending.pop()
        if isinstance(part, Literal):
            size += getattr(part.val, "size", 0) // _ELEMENTS_PER_EQUATION
        elif isinstance(part, ClosedJaxpr):
            size += sum(getattr(each, "size", 0) for each in part.consts) // _ELEMENTS_PER_EQUATION
            pending.append(part.jaxpr)
        elif isinstance(part, Jaxpr):
            size += len(part.eqns)
            pending += part.outvars
            for equation in part.eqns[:_MOST_EQUATIONS]:
                pending += (*equation.invars, *equation.params.values())
        elif isinstance(part, tuple):
            pending += part
        elif isinstance(part, jax.export.Exported):
            return False
    return size <= _MOST_EQUATIONS


def lowering(lower: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps the function that lowers a jaxpr to a module."""

    def lower_sharing(name: str, jaxpr: ClosedJaxpr, **options: Any) -> Any:
        before = _may_share.set(tuple(options["platforms"]) == (PLATFORM,) and _is_small(jaxpr))
        try:
            return lower(name, jaxpr, **options)
        finally:
            _may_share.reset(before)

    return lower_sharing


def making(make: Callable[[], Any]) -> Callable[[], Any]:
    """Wraps the function that makes a context."""

    def take_or_make() -> Any:
        if not _may_share.get():
            return make()
        try:
            context, programs = _spare.pop()
        except IndexError:
            context, programs = make(), 0
        context.tegula_programs = programs + 1
        return context

    return take_or_make


def compiling(compile_module: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps the function that compiles a module."""

    def compile_and_pass_on(backend: Any, module: Any, *rest: Any, **options: Any) -> Any:
        executable = compile_module(backend, module, *rest, **options)
        programs = vars(module.context).pop("tegula_programs", _PROGRAMS_PER_CONTEXT)
        if programs < _PROGRAMS_PER_CONTEXT:
            _spare.append((module.context, programs))
        return executable

    return compile_and_pass_on
