"""Annotations that say whether a kernel's argument is one value, or several that act as one.

A plain annotation, such as `float` or `Sight`, means one number or one record.
"""

from typing import Annotated, Any, TypeAlias, TypeVar

T = TypeVar("T")

Lanes: TypeAlias = Annotated[Any, "lanes"]
Floats: TypeAlias = Annotated[float, "one number, or lanes"]
Ints: TypeAlias = Annotated[int, "one number, or lanes"]
Bools: TypeAlias = Annotated[bool, "one number, or lanes"]
Block: TypeAlias = Annotated[T, "block"]  # several records, each of whose fields is lanes
MaybeBlock: TypeAlias = Annotated[T, "one record, or a block"]
