"""Named fields for compiled code: a class's annotations become an aligned NumPy dtype."""

import inspect
from typing import Annotated, Any, ClassVar, NamedTuple, TypeAlias, TypeVar, get_origin

import numpy as np

Array: TypeAlias = Any
f32: TypeAlias = Annotated[float, np.float32]
i32: TypeAlias = Annotated[int, np.int32]
CACHE_LINE = 64


class Field(NamedTuple):
    item: Any
    shape: tuple[int, ...]
    wiped: bool


RECORDS: list[type["Record"]] = []  # every class, so that a message can name a type


def array(item: Any, *shape: int, wiped: bool = True) -> Any:
    """Declare a field that is a fixed-size array, as in `counts: list[float] = array(float, 31)`.

    A bot's memory is zeroed before each battle. Large arrays that are always written before they
    are read can come last with `wiped=False`, and then start with any content.
    """
    return Field(item, shape, wiped)


def dtype_of(annotation: Any) -> np.dtype[Any]:
    if isinstance(annotation, type) and issubclass(annotation, Record):
        return annotation.dtype
    return np.dtype(getattr(annotation, "__metadata__", (annotation,))[0])


VIEWS = (np.void, np.ndarray)


class Scalar(np.record):  # type: ignore[misc]
    """A record in Python. NumPy's methods hide fields of their name, as `round` would."""

    round = property(lambda self: self["round"])
    __getattribute__ = np.void.__getattribute__  # `np.record` has a slow one, in Python

    def __getattr__(self, name: str) -> Any:
        try:
            value = np.void.__getitem__(self, name)
        except ValueError:
            raise AttributeError(f"This record has no field {name!r}.") from None
        if isinstance(value, VIEWS):  # which are slow to make, and stay valid
            value = vars(self)[name] = np.record.__getattribute__(self, name)
        return value


class Record:
    """Named fields that compiled code can read and write: subclass it, and annotate each field.

    A field is a `float`, an `int`, a `bool`, an `f32`, another Record, or an `array` of one of
    these. `new` makes an instance, which is a NumPy record and is passed by reference.
    """

    dtype: ClassVar[np.dtype[Any]]
    scalar: ClassVar[np.dtype[Any]]  # the same, with its fields as attributes in Python
    wiped_bytes: ClassVar[int]

    def __init_subclass__(cls) -> None:
        if not fields_of(cls):
            return
        defaults = {name: vars(cls).get(name) for name in fields_of(cls)}
        if given := [
            name for name, value in defaults.items() if value and type(value) is not Field
        ]:
            raise TypeError(
                f"{cls.__name__}.{given[0]} cannot have a default, since records start as zeros. "
                f"Give it a value with new({cls.__name__}, {given[0]}=...)."
            )
        cls.dtype = cls.lay_out()
        if cls.dtype.hasobject or 0 in (cls.dtype[name].itemsize for name in fields_of(cls)):
            raise TypeError(
                f"The fields of {cls.__name__} must be numbers, Records, or arrays of a fixed "
                "size, such as `values: list[float] = array(float, 8)`."
            )
        RECORDS.append(cls)
        cls.scalar = np.dtype((Scalar, cls.dtype))
        cls.wiped_bytes = 0
        for name, (item, shape, wiped) in fields_of(cls).items():
            if wiped:
                size = cls.dtype[name].itemsize
                size = size if shape else getattr(item, "wiped_bytes", size)
                cls.wiped_bytes = offset_of(cls, name) + size

    @classmethod
    def lay_out(cls) -> np.dtype[Any]:
        fields = [
            (name, dtype_of(item), shape) for name, (item, shape, _) in fields_of(cls).items()
        ]
        return np.dtype(fields, align=True)


def fields_of(kind: type[Record]) -> dict[str, Field]:
    arrays = {name: value for name, value in vars(kind).items() if isinstance(value, Field)}
    return {
        name: arrays.get(name) or Field(annotation, (), True)
        for name, annotation in inspect.get_annotations(kind, eval_str=True).items()
        if get_origin(annotation) is not ClassVar
    }


AnyRecord = TypeVar("AnyRecord", bound=Record)


def offset_of(kind: type[Record], name: str) -> int:
    assert kind.dtype.fields is not None
    return kind.dtype.fields[name][1]


def zeros(kind: type[Record], count: int = 1) -> Array:
    """An array of zeroed records, from the start of a cache line."""
    return np.ndarray(count, kind.scalar, aligned_bytes(1, count * kind.dtype.itemsize))


def new(kind: type[AnyRecord], **values: Any) -> AnyRecord:
    """Make one record of a Record class. Its fields are zero, but for those in `values`."""
    if unknown := values.keys() - fields_of(kind).keys():
        fields = ", ".join(fields_of(kind))
        raise TypeError(f"{kind.__name__} has no field {min(unknown)!r}. Its fields are: {fields}.")
    record = zeros(kind)[0]
    for name, value in values.items():
        record[name] = value
    return record


def aligned_bytes(rows: int, size: int) -> Array:
    """Zeroed rows of at least `size` bytes, each starting on a cache line.

    A row is an odd number of lines long, so that the rows do not compete for one cache set.
    """
    stride = (-(-size // CACHE_LINE) | 1) * CACHE_LINE
    raw = np.zeros(rows * stride + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + rows * stride].reshape(rows, stride)


def as_records(rows: Array, kind: type[Record]) -> Array:
    """The record at the start of each row of `aligned_bytes`."""
    return np.ndarray(len(rows), kind.scalar, rows, strides=rows.strides[:1])


def address(data: Any) -> int:
    """Where an array or a record from `new` lies. The caller keeps it alive."""
    return np.asarray(data).ctypes.data
