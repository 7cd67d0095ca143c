"""Makes Tegula a JAX platform."""

import ctypes
import importlib
from pathlib import Path

LIBRARY = Path(__file__).with_name("libtegula_pjrt.so")


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
def _find_in_scipy(routine: bytes) -> int | None:
    """JAX depends on SciPy, which bundles a tuned LAPACK and publishes its addresses."""
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
        ("PyCapsule_GetName", ctypes.pythonapi)
    )
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    for module in ("scipy.linalg.cython_lapack", "scipy.linalg.cython_blas"):
        if capsule := importlib.import_module(module).__pyx_capi__.get(routine.decode()):
            return int(pointer(capsule, name(capsule)))
    return None


def register() -> None:
    """Called as JAX starts its platforms. A failure here is logged, and JAX then stops."""
    from tegula.jax import _private, callbacks

    library = ctypes.CDLL(str(LIBRARY))
    library.tg_set_lapack_finder(_find_in_scipy)
    callbacks.install(library)
    _private.register_platform(str(LIBRARY))
