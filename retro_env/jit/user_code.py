"""Compiling a user's function, with its mistakes reported in a few lines."""

import linecache
import re
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.ir import Loc

from retro_env.jit.records import RECORDS, Record, fields_of

_PLACE = re.compile(r'File "(.*)", line (\d+)')
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PREAMBLE = re.compile(r"\s*(Failed in |$)")


def compile_checked(function: Callable[..., Any], kinds: Sequence[type[Record]]) -> Any:
    """The function, compiled for these records with its indices checked. It may allocate."""
    compiled = numba.njit(function, error_model="numpy", boundscheck=True)
    try:
        compiled.compile(tuple(numba.from_dtype(kind.dtype) for kind in kinds))
    except KeyError as error:
        if (explained := _missing_field(error)) is None:
            raise
        raise TypeError(_message(function, *explained)) from None
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise TypeError(_message(function, *_from_report(function, str(error)))) from None
    return compiled


def _message(function: Callable[..., Any], cause: str, file: str, line: int) -> str:
    text = linecache.getline(file, line).strip()
    return f'Cannot compile {function.__name__}: {cause}\n  File "{file}", line {line}\n    {text}'


def _missing_field(error: KeyError) -> tuple[str, str, int] | None:
    """Numba lets a bare KeyError out. The record and the user's line are in its stack frames."""
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    places = [loc for owner in owners if isinstance(loc := getattr(owner, "loc", None), Loc)]
    kinds = [kind for kind in RECORDS if numba.from_dtype(kind.dtype) == owners[-1]]
    if not (places and kinds):
        return None
    fields = ", ".join(fields_of(kinds[-1]))
    cause = f"{kinds[-1].__name__} has no field {error}. Its fields are: {fields}."
    return cause, places[-1].filename, places[-1].line


def _from_report(function: Callable[..., Any], report: str) -> tuple[str, str, int]:
    """The first sentence of Numba's report, with records by name, and the user's line."""
    report, code = _COLOUR.sub("", report), function.__code__
    names = {str(numba.from_dtype(kind.dtype)): kind.__name__ for kind in RECORDS}
    for text in sorted(names, key=len, reverse=True):  # a record before those within it
        report = report.replace(text, names[text])
    lines = [line.strip() for line in report.splitlines() if not _PREAMBLE.match(line)]
    cause = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    own = Path(code.co_filename).name
    places = [int(line) for file, line in _PLACE.findall(report) if Path(file).name == own]
    return cause, code.co_filename, places[0] if places else code.co_firstlineno
