"""Compiling a user's function, with its mistakes reported in a few lines."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numba
from numba.core.errors import NumbaError

from retro_env.jit.records import RECORDS, Record, fields_of

_PLACE = re.compile(r'File "(.*)", line (\d+):\n(?:.*\n)*?(.*)\n *\^')
_MISSING = re.compile(r"(?:Unknown attribute|Field) '(\w+)' (?:of type|was not found in) (\w+)")
_PREAMBLE = re.compile(r"\s*(Failed in |$)")


def compile_checked(function: Callable[..., Any], kinds: Sequence[type[Record]]) -> Any:
    """The function, compiled for these records with its indices checked. It may allocate."""
    compiled = numba.njit(function, error_model="numpy", boundscheck=True)
    try:
        compiled.compile(tuple(numba.from_dtype(kind.dtype) for kind in kinds))
    except (NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
        raise TypeError(explain(function, str(error))) from None
    return compiled


def explain(function: Callable[..., Any], report: str) -> str:
    """Numba's report as its first sentence, the user's line, and any fields to choose from."""
    report = re.sub(r"\x1b\[[\d;]*m", "", report)
    kinds = {kind.__name__: kind for kind in RECORDS}
    spelled = {str(numba.from_dtype(kind.dtype)): kind.__name__ for kind in RECORDS}
    for text in sorted(spelled, key=len, reverse=True):  # a record before those within it
        report = report.replace(text, spelled[text])
    lines = [line.strip() for line in report.splitlines() if not _PREAMBLE.match(line)]
    cause = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    if (missing := _MISSING.search(report)) and missing[2] in kinds:
        fields = ", ".join(fields_of(kinds[missing[2]]))
        cause = f"{missing[2]} has no field {missing[1]!r}. Its fields are: {fields}."
    code = function.__code__
    places = [
        place
        for place in _PLACE.findall(report)
        if code.co_filename.endswith(place[0].lstrip("./"))
    ]
    line, text = places[0][1:] if places else (code.co_firstlineno, "")
    return (
        f"Cannot compile {function.__name__}: {cause}\n"
        f'  File "{code.co_filename}", line {line}\n    {text.strip()}'
    ).rstrip()
