"""The decorators for Numba kernels."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.extending import register_jitable


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, release the GIL, and keep the machine code wherever there is room for it."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # no writable cache folder
        return njit(function, **options)


def in_place(function: Callable[..., Any]) -> Any:
    """A kernel that only fills arrays that it is given. With none to count, it compiles and runs faster."""
    return kernel(function, _nrt=False)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that only kernels call, and that makes no array. It is cached as part of them."""
    unwrapped: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return register_jitable(forceinline=True, error_model="numpy", **unwrapped)(function)
