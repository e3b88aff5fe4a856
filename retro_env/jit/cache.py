"""A disk cache for compiled kernels that never serves stale code.

Numba's own cache watches one file, so it misses an edit to a callee in another. Here the folder's
name is a digest of every source that a kernel can reach.
"""

import contextlib
import functools
import hashlib
import importlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, config

# In import order: a kernel can call only into its own layer and those before it.
LAYERS = ("jit", "sim", "sight", "control", "spaces", "arena", "agents", "training")


def layer_of(function: Callable[..., Any]) -> str | None:
    """The layer that defines `function`, or None for a user's own code."""
    package, _, rest = function.__module__.partition(".")
    layer = rest.partition(".")[0]
    return layer if package == "retro_env" and layer in LAYERS else None


def read_digest(layer: str) -> str:
    sources = hashlib.sha256(f"{numba.__version__} {sys.version} {config.BOUNDSCHECK}".encode())
    for name in LAYERS[: LAYERS.index(layer) + 1]:
        folder = Path(importlib.import_module(f"retro_env.{name}").__path__[0])
        for path in sorted(folder.rglob("*.py")):
            sources.update(path.read_bytes())
    return sources.hexdigest()[:20]


digest = functools.cache(read_digest)  # as this process first found the sources


@functools.cache
def announce_compilation() -> None:
    print("retro-env: compiling kernels; later starts load them from disk.", file=sys.stderr)


class Locator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any], source: str) -> None:
        self._py_file = source
        self._module = function.__module__
        self._digest = digest(layer_of(function) or "")

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "Locator":
        return cls(function, source)

    def get_cache_path(self) -> str:
        root = config.CACHE_DIR or platformdirs.user_cache_dir()
        return str(Path(root, "retro-env", self._digest))

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return self._module


class Storage(caching.CompileResultCacheImpl):
    _locator_classes = [Locator]


class KernelCache(caching.FunctionCache):
    """Without a usable folder, kernels are simply compiled on every start."""

    _impl_class = Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = None
        with contextlib.suppress(OSError):
            try:
                compiled = super().load_overload(signature, context)
            except (EOFError, pickle.UnpicklingError):  # cut short by a full disk or a power cut
                self.flush()
        if compiled is None:
            announce_compilation()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        layer = layer_of(self._py_func) or ""
        with contextlib.suppress(OSError):
            if read_digest(layer) == digest(layer):  # or it may hold code from an edit since then
                super().save_overload(signature, compiled)
