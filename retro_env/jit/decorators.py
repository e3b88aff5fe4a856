"""The ways to compile a function.

Kernels never allocate, so reference counting is off. Division by zero gives infinity, as in NumPy.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.ccallback import CFunc

from retro_env.jit.cache import KernelCache, layer_of
from retro_env.jit.inlining import Callee

Function = TypeVar("Function", bound=Callable[..., Any])
OPTIONS = {"error_model": "numpy", "_nrt": False}


def _callee(function: Function, inlined: bool) -> Function:
    checks = {} if layer_of(function) else {"boundscheck": True}
    options = {"forceinline": inlined, "no_cfunc_wrapper": True, **OPTIONS, **checks}
    return cast(Function, Callee(function, **options))


def kernel(function: Function) -> Function:
    """Decorate a function that compiled code calls. It is compiled into each of its callers.

    It may not allocate, so it cannot make arrays or lists. Python can call it too.
    """
    return _callee(function, inlined=True)


def routine(function: Function) -> Function:
    """A kernel that is large or seldom run, so that its callers share one copy."""
    return _callee(function, inlined=False)


def entry(function: Function, nogil: bool = True) -> Function:
    """A kernel that Python calls, always with the same types: cached on disk, free of the GIL."""
    compiled = numba.njit(function, nogil=nogil, no_cfunc_wrapper=True, **OPTIONS)
    compiled._cache = KernelCache(function)
    return compiled


def short_entry(function: Function) -> Function:
    """An entry that keeps the GIL, so that two threads never run it on the same memory at once."""
    return entry(function, nogil=False)


def callback(function: Callable[..., None], arguments: tuple[Any, ...]) -> Any:
    """Compile `function` to be called by address, and cache it."""
    compiled: Any = CFunc(function, (arguments, numba.void), locals={}, options=dict(OPTIONS))
    compiled._cache = KernelCache(function)
    compiled.compile()
    return compiled
