"""The parts of Numba that we override or reach into. docs/kernels.md says what each is for.

An override whose original has gone would be ignored in silence, so each is looked for here.
"""

import inspect
import pkgutil

import numba
import pytest

from retro_env.jit import cache, inlining

USED = [
    "numba.core.compiler:CompileResult._rebuild",
    "numba.core.compiler:CompileResult._reduce",
    "numba.core.codegen:JITCPUCodegen.magic_tuple",
    "numba.core.codegen:JITCPUCodegen.set_env",
    "numba.core.codegen:JITCodeLibrary.has_dynamic_globals",
    "numba.core.dispatcher:Dispatcher.get_call_template",
    "numba.core.dispatcher:Dispatcher._numba_type_",
    "numba.np.arrayobj:record_getattr",
    "numba.np.arrayobj:populate_array",
]


@pytest.mark.parametrize("name", USED)
def test_what_we_call_is_there(name):
    assert pkgutil.resolve_name(name), f"Numba no longer has {name}"


@pytest.mark.parametrize("kind", [inlining._RawLibrary, cache.KernelCache])
def test_what_we_override_is_there(kind):
    (base,) = kind.__bases__
    for name, method in vars(kind).items():
        if inspect.isfunction(method) and name not in ("__init__", "_path"):
            assert hasattr(base, name), f"Numba's {base.__name__} no longer has {name}"
            ours, theirs = (
                len(inspect.signature(f).parameters) for f in (method, getattr(base, name))
            )
            assert ours == theirs, f"Numba's {base.__name__}.{name} takes other arguments now"


def test_what_we_replace_on_objects_is_there():
    dispatcher, callback = numba.njit(lambda: None), numba.cfunc("void()")(lambda: None)
    assert hasattr(dispatcher, "_cache") and hasattr(callback, "_cache")


def test_a_callee_stays_as_ir_until_its_caller_takes_it_in():
    callee = inlining.Callee(lambda x: x + 1, forceinline=True)
    assert numba.njit(lambda x: callee(x) * callee(2))(1) == 6
    (compiled,) = callee._raw.overloads.values()  # one for both, so constants are not told apart
    assert isinstance(compiled.library, inlining._RawLibrary)
