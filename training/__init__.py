"""Training, evaluation, WaveSim, evolution, benchmarks and the real-engine link."""

import pkgutil
from typing import Any

# Imported on first use, so that a command that needs no torch does not wait for it.
_EXPORTS = {
    "evaluate": "evaluation.battles",
    "export": "models.exporting",
    "evaluate_seeds": "protocol.results",
    "rank": "evaluation.suite",
    "train": "rl.train",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_EXPORTS[name]}:{name}")
