"""The head of a Java class file, as chapter 4 of the JVM specification lays it out."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

_MAGIC = b"\xca\xfe\xba\xbe"
_JAVA_0 = 44  # the class file version of Java N is N + 44
_ABSTRACT = 0x0400
# The tags of the constant pool, and the size of each one's value. Text carries its own.
_TEXT, _LONG, _DOUBLE, _CLASS = 1, 5, 6, 7
_SIZES = dict.fromkeys([3, 4, 9, 10, 11, 12, 17, 18], 4) | dict.fromkeys([7, 8, 16, 19, 20], 2)
_SIZES |= {_LONG: 8, _DOUBLE: 8, 15: 3}


class JavaClass(NamedTuple):
    name: str
    parents: tuple[str, ...]  # its superclass and interfaces
    abstract: bool


def java_version(code: bytes) -> int:
    """The oldest Java that loads this class."""
    return int.from_bytes(code[6:8]) - _JAVA_0


def read_class(code: bytes) -> JavaClass | None:
    """None for a file that is damaged."""
    try:
        return _read(code) if code.startswith(_MAGIC) else None
    except (struct.error, LookupError):
        return None


def _read(code: bytes) -> JavaClass:
    def shorts(start: int, count: int = 1) -> tuple[int, ...]:
        return struct.unpack_from(f">{count}H", code, start)

    texts, classes = {}, {}
    (count,), place, index = shorts(8), 10, 1
    while index < count:
        tag, (value,) = code[place], shorts(place + 1)
        if tag == _TEXT:
            texts[index] = code[place + 3 : place + 3 + value]
        elif tag == _CLASS:
            classes[index] = value
        place += 1 + (2 + value if tag == _TEXT else _SIZES[tag])
        index += 2 if tag in (_LONG, _DOUBLE) else 1
    flags, own, superclass, interfaces = shorts(place, 4)
    name, *parents = (
        texts[classes[index]].decode(errors="replace").replace("/", ".")
        for index in (own, superclass, *shorts(place + 8, interfaces))
        if index
    )
    return JavaClass(name, tuple(parents), bool(flags & _ABSTRACT))


def is_robot(name: str, classes: Mapping[str, JavaClass]) -> bool:
    """Whether this one of `classes` can be made, and descends from a robot of Robocode's API."""
    ancestors = [name]
    for known in map(classes.get, ancestors):  # which grows
        ancestors += (
            [parent for parent in known.parents if parent not in ancestors] if known else []
        )
    descends = any(each.startswith("robocode.") and each.endswith("Robot") for each in ancestors)
    return descends and not classes[name].abstract and "$" not in name
