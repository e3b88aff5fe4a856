"""Fresh copies of a step's small outputs.

A step leaves the interpreter and NumPy cold in the processor's caches, and a dozen small arrays
then cost as much as fifty duels. So blank ones are made in batches, and filled by one copy.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from retro_env.jit.records import Array

BATCH_BYTES = 1 << 16  # glibc would hand a larger one back to the system, and fault it in again
MAX_BATCH = 32


def dictionaries(columns: dict[str, Array], **shared: Any) -> Iterator[dict[str, Any]]:
    """One for each row of the columns."""
    template = dict.fromkeys(columns) | shared
    for row in zip(*columns.values(), strict=True):
        dictionary = template.copy()
        dictionary.update(zip(columns, row))  # noqa: B905, since the keyword doubles its cost
        yield dictionary


class Copier:
    """`split` takes a stack of arrays like `source`, and gives what `copy` returns for each."""

    def __init__(self, source: Array, split: Callable[[Array], Iterable[Any]]) -> None:
        self._source, self._bytes, self._split = source, source.view(np.uint8).data, split
        self._blanks: list[tuple[memoryview, Any]] = []

    def copy(self) -> Any:
        if not self._blanks:
            count = min(BATCH_BYTES // self._source.nbytes + 1, MAX_BATCH)
            rows = np.empty((count, self._source.nbytes), np.uint8)
            views = self._split(rows.view(self._source.dtype))
            self._blanks = [(row.data, each) for row, each in zip(rows, views, strict=True)]
        blank, copies = self._blanks.pop()
        blank[:] = self._bytes
        return copies
