"""A kernel's annotations say where it is given lanes or blocks, and where it returns them."""

import inspect
import json
import subprocess
import sys

import numba

from retro_env.arena.state import BatchState
from retro_env.arena.step import step_chunk
from retro_env.control.bot import record_kinds
from retro_env.control.resolver import find_bot
from retro_env.control.seat_bots import parts_of
from retro_env.jit.block_types import ManyType
from retro_env.jit.decorators import routine
from retro_env.jit.inlining import Callee
from retro_env.jit.lane_types import LanesType

BOTS = ("champion", "grandmaster", "ppo-unaided")


def typed_kernels():
    """Those that the step and the strong bots reach. Typing them is far quicker than compiling."""
    step_chunk._raw.compile((numba.from_dtype(BatchState.dtype), numba.int64))
    for part in (part for name in BOTS for part in parts_of(find_bot(name)) if part):
        kinds = tuple(numba.from_dtype(kind.dtype) for kind in record_kinds(part.function))
        routine(part.function)._raw.compile(kinds)
    modules = [module for name, module in sys.modules.items() if name.startswith("retro_env.")]
    return {
        each for module in modules for each in vars(module).values() if isinstance(each, Callee)
    }


def word_for(kind):
    if isinstance(kind, numba.types.BaseTuple) and not hasattr(kind, "instance_class"):
        return max(map(word_for, kind), default="")
    return "lanes" if isinstance(kind, LanesType) else "block" * isinstance(kind, ManyType)


def unmarked_values():
    unmarked, marked = set(), 0
    for kernel in typed_kernels():
        signature = inspect.signature(kernel.py_func)
        annotations = {name: each.annotation for name, each in signature.parameters.items()}
        annotations["return"] = signature.return_annotation
        for typed in kernel._raw.nopython_signatures:
            for name, kind in zip(annotations, (*typed.args, typed.return_type), strict=True):
                marked += bool(word_for(kind))
                word = word_for(kind)
                if word and f"{word}'" not in repr(annotations[name]):
                    unmarked.add(f"{kernel.__module__}.{kernel.__name__}: {name} ({word})")
    return sorted(unmarked), marked


def test_annotations_say_when_a_value_may_be_lanes_or_a_block():
    """In a new process, so that what other tests have compiled does not count."""
    unmarked, marked = json.loads(subprocess.check_output([sys.executable, __file__]))
    assert unmarked == [] and marked > 100


if __name__ == "__main__":
    print(json.dumps(unmarked_values()))
