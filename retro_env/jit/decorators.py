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
    """Compile `function` to be called by address.

    A user's function may allocate, has its indices checked, and is not cached, since its callees
    could be anywhere.
    """
    function = getattr(function, "py_func", function)
    ours = layer_of(function) is not None
    options = OPTIONS if ours else {"error_model": "numpy", "boundscheck": True}
    compiled: Any = CFunc(function, (arguments, numba.void), locals={}, options=dict(options))
    if ours:
        compiled._cache = KernelCache(function)
    compiled.compile()
    return compiled
