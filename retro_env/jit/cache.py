"""A disk cache for compiled kernels that never serves stale or damaged code.

Numba's own cache watches one file, so it misses an edit to a callee in another. Here the folder's
name is a digest of every source that a kernel can reach, and each file carries a checksum.
"""

import contextlib
import functools
import hashlib
import importlib
import pickle
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, config, serialize

# In import order: a kernel can call only into its own layer and those before it.
LAYERS = ("jit", "sim", "sight", "control", "spaces", "arena", "agents", "training")
DIGEST_LENGTH, CHECKSUM_BYTES = 20, hashlib.sha256().digest_size
KEPT_SECONDS = 30 * 24 * 3600  # of a folder that nothing uses


def layer_of(function: Callable[..., Any]) -> str | None:
    """The layer that defines `function`, or None for a user's own code."""
    package, _, rest = (function.__module__ or "").partition(".")
    layer = rest.partition(".")[0]
    return layer if package == "retro_env" and layer in LAYERS else None


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]


def read_digest(layer: str) -> str:
    sources = [f"{numba.__version__} {sys.version} {config.BOUNDSCHECK}".encode()]
    for name in LAYERS[: LAYERS.index(layer) + 1]:
        folder = Path(importlib.import_module(f"retro_env.{name}").__path__[0])
        sources += [path.read_bytes() for path in sorted(folder.rglob("*.py"))]
    return short_hash(b"".join(sources))


digest = functools.cache(read_digest)  # as this process first found the sources


@functools.cache
def folder_of(layer: str) -> Path:
    """A layer's folder, marked as in use by this install. Those that nobody uses are removed."""
    root = Path(config.CACHE_DIR or platformdirs.user_cache_dir(), "retro-env")
    folder, install = root / digest(layer), f"{__file__} {sys.prefix} {config.BOUNDSCHECK}"
    mark = f"{layer}-{short_hash(install.encode(errors='replace'))}.used"
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / mark).touch()
        for other in set(root.glob("[0-9a-f]" * DIGEST_LENGTH)) - {folder}:
            superseded = (other / mark).exists()
            (other / mark).unlink(missing_ok=True)
            marks = list(other.glob("*.used"))
            idle = time.time() - max(path.stat().st_mtime for path in marks or [other])
            if (superseded and not marks) or idle > KEPT_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
    return folder


@functools.cache
def announce_compilation() -> None:
    print("retro-env: compiling kernels; later starts load them from disk.", file=sys.stderr)


class KernelCache(caching._Cache):
    """One function's files. Without a usable folder, it is simply compiled on every start."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._layer = function, layer_of(function) or ""
        digest(self._layer)

    @property
    def cache_path(self) -> str:
        return str(folder_of(self._layer))

    def _path(self, signature: Any, codegen: Any) -> Path:
        """A function that is made by another differs by the kernels that it closes over."""
        functions = [self._function, *(c.cell_contents for c in self._function.__closure__ or ())]
        names = [f"{function.__module__}.{function.__qualname__}" for function in functions]
        key = short_hash(repr((names, signature, codegen.magic_tuple())).encode())
        return folder_of(self._layer) / f"{self._function.__name__}-{key}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with contextlib.suppress(OSError):
            stored = self._path(signature, context.codegen()).read_bytes()
            checksum, data = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
            if hashlib.sha256(data).digest() == checksum:
                return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(data))
        announce_compilation()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses, which hold in this process alone
            return
        path, data = self._path(signature, compiled.codegen), serialize.dumps(compiled._reduce())
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        with contextlib.suppress(OSError):
            if read_digest(self._layer) == digest(self._layer):  # or it holds a later edit
                partial.write_bytes(hashlib.sha256(data).digest() + data)
                partial.replace(path)

    def enable(self) -> None:
        """Numba's interface has these three, which kernels have no use for."""

    disable = flush = enable
