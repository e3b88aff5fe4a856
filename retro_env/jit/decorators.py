"""The ways to compile a function.

Kernels never allocate, so reference counting is off. Division by zero gives infinity, as in NumPy.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.ccallback import CFunc

from retro_env.jit.cache import KernelCache
from retro_env.jit.inlining import Callee

Function = TypeVar("Function", bound=Callable[..., Any])
OPTIONS = {"error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile `function` into each of its callers. Python can call it too."""
    return cast(Function, Callee(function, forceinline=True, no_cfunc_wrapper=True, **OPTIONS))


def routine(function: Function) -> Function:
    """A kernel that is large or seldom run, so that its callers share one copy."""
    return cast(Function, Callee(function, forceinline=False, no_cfunc_wrapper=True, **OPTIONS))


def entry(function: Function) -> Function:
    """A kernel that Python calls, always with the same types: cached on disk, free of the GIL."""
    compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **OPTIONS)
    compiled._cache = KernelCache(function)
    return compiled


def callback(function: Callable[..., None], arguments: tuple[Any, ...]) -> Any:
    """Compile `function` to be called by address, and cache it."""
    compiled: Any = CFunc(function, (arguments, numba.void), locals={}, options=dict(OPTIONS))
    compiled._cache = KernelCache(function)
    compiled.compile()
    return compiled
