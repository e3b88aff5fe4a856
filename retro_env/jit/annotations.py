"""Annotations that say whether a kernel's argument stands for one duel or for several at once.

A plain annotation, such as `float` or `Sight`, means one number or one record.
"""

from typing import Annotated, Any, TypeAlias, TypeVar

T = TypeVar("T")

Lanes: TypeAlias = Annotated[Any, "lanes"]  # several numbers that act as one
MaybeLanes: TypeAlias = Annotated[T, "one number, or lanes"]
Block: TypeAlias = Annotated[T, "block"]  # several records that act as one, whose fields are lanes
MaybeBlock: TypeAlias = Annotated[T, "one record, or a block"]
