"""The decorator for every Numba kernel."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, release the GIL, and keep the machine code wherever there is room for it."""
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # no writable cache folder
        return njit(function, nogil=True, error_model="numpy")


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that only kernels call. It is cached as part of them, and needs no Python wrapper."""
    unwrapped: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(function, forceinline=True, error_model="numpy", **unwrapped)
