"""Reporting what is wrong with a file's content."""

from pydantic import ValidationError


def first_fault(error: ValidationError) -> str:
    """Pydantic's report as one line."""
    fault = error.errors()[0]
    message = fault["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, fault['loc']))!r}: {message}" if fault["loc"] else message
