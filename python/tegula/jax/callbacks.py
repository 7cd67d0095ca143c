"""Calls from a running program back into Python, for jax.debug.print and the callbacks."""

import ctypes
import itertools
import traceback
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

TARGET = "tegula.python_callback"


class _Array(ctypes.Structure):
    """tg_array. Only its data is used, since JAX has stated the shapes."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype_and_rank", ctypes.c_int * 2),
        ("dims", ctypes.c_int64 * 16),
        ("strides", ctypes.c_void_p),
    )


class _Call(ctypes.Structure):
    """tg_custom_call"""

    _fields_ = (
        ("backend_config", ctypes.c_char_p),
        ("inputs", ctypes.POINTER(_Array)),
        ("outputs", ctypes.POINTER(_Array)),
        ("input_count", ctypes.c_int),
        ("output_count", ctypes.c_int),
        ("message", ctypes.c_void_p),
        ("message_bytes", ctypes.c_size_t),
    )


@dataclass(eq=False)
class Callback:
    """A function and its types. Programs name it by `key`; their executables keep it alive."""

    function: Callable[..., Sequence[Any]]
    inputs: Sequence[Any]
    outputs: Sequence[Any]

    def __post_init__(self) -> None:
        self.key = str(next(_numbers))
        _callbacks[self.key] = self

    def __call__(self, call: _Call) -> None:
        # A token, if there is one, comes last.
        if call.input_count < len(self.inputs) or call.output_count < len(self.outputs):
            raise TypeError("The call does not have the callback's arguments and results")
        arguments = [_view(call.inputs[i], aval).copy() for i, aval in enumerate(self.inputs)]
        results = self.function(*arguments)
        if len(results) != len(self.outputs):
            raise RuntimeError(
                "Mismatched number of outputs from callback. "
                f"Expected: {len(self.outputs)}, Actual: {len(results)}"
            )
        for i, (result, aval) in enumerate(zip(results, self.outputs, strict=True)):
            _view(call.outputs[i], aval)[...] = _checked(i, np.asarray(result), aval)


_numbers = itertools.count()
_callbacks: weakref.WeakValueDictionary[str, Callback] = weakref.WeakValueDictionary()


def _view(array: _Array, aval: Any) -> np.ndarray[Any, Any]:
    if tuple(array.dims[: array.dtype_and_rank[1]]) != aval.shape:
        raise TypeError("The call does not have the callback's shapes")
    memory = (ctypes.c_char * (aval.size * aval.dtype.itemsize)).from_address(array.data or 0)
    return np.frombuffer(memory, aval.dtype).reshape(aval.shape)


def _checked(index: int, result: np.ndarray[Any, Any], aval: Any) -> np.ndarray[Any, Any]:
    dtype = jax.dtypes.canonicalize_dtype(result.dtype)
    for what, wanted, got in (("shape", aval.shape, result.shape), ("dtype", aval.dtype, dtype)):
        if wanted != got:
            raise RuntimeError(
                f"Incorrect output {what} for return value #{index}: "
                f"Expected: {wanted}, Actual: {got}"
            )
    return result


@ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.POINTER(_Call))
def _handle(_context: int, pointer: Any) -> bool:
    call = pointer.contents
    try:
        _callbacks[call.backend_config.decode()](call)
    except BaseException as error:  # nothing may unwind through C
        message = "".join(traceback.format_exception_only(error)).strip().encode(errors="replace")
        ctypes.memmove(call.message, message, min(len(message), call.message_bytes))
        return False
    return True


def install(library: ctypes.CDLL) -> None:
    if library.tg_register_custom_call(TARGET.encode(), _handle, None):
        raise MemoryError
