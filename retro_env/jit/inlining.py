"""Compiling a callee no further than its callers need.

Numba optimises every function and turns it into machine code, and does both again inside each
caller. Kernels are many and small, so that took most of a first start. Here a callee stays as raw
LLVM IR until an entry point takes it in.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core import codegen, compiler
from numba.core.types.misc import unliteral


class _NoEngine:
    """A code generator to which nothing is ever handed for running."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _RawLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration and b"alwaysinline" not in b"".join(function.attributes):
                function.add_function_attribute("noinline")

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _RawCompiler(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _RawLibrary(_NoEngine(self.state.targetctx.codegen()), "callee")


class Callee:
    """A function for compiled code to call. Python's calls get a compilation of their own."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self._options = function, options

    @functools.cached_property
    def _raw(self) -> Any:
        options = {"no_cpython_wrapper": True, "no_rewrites": True, **self._options}
        raw = numba.njit(self.py_func, pipeline_class=_RawCompiler, **options)
        # Numba would compile it anew for each constant passed; LLVM folds those anyway.
        template = raw.get_call_template
        raw.get_call_template = lambda args, keywords: template(
            tuple(map(unliteral, args)), keywords
        )
        return raw

    @property
    def _numba_type_(self) -> Any:
        return self._raw._numba_type_

    @functools.cached_property
    def _runnable(self) -> Any:
        return numba.njit(self.py_func, **self._options)

    def __call__(self, *arguments: Any) -> Any:
        return self._runnable(*arguments)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__
