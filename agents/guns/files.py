"""Gun files: JSON with a `version` and a `kind`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final, TypeVar

from pydantic import ValidationError

from retro_env.agents.validation import first_fault

VERSION: Final = 1
MAX_BYTES = 2 << 20  # the largest genome takes 70 kB, and the learned gun's weights 200
Made = TypeVar("Made")


def read_json(
    path: str | Path, what: str, make: Callable[[dict[str, Any]], Made], most: int = MAX_BYTES
) -> Made:
    """What `make` builds from the file's object. Any fault becomes an error that names the file."""
    with Path(path).open("rb") as file:
        data = file.read(most + 1)
    try:
        if len(data) > most:
            raise ValueError(f"it is larger than {most >> 20} MiB")
        try:
            content = json.loads(data, strict=False)  # a long hex string may be broken into lines
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it is not JSON ({error})") from None
        if not isinstance(content, dict) or "version" not in content:
            raise ValueError("it should be a JSON object with a version")
        if content["version"] != VERSION:
            raise ValueError(f"its version is {content['version']!r:.20}, and this release reads 1")
        return make(content)
    except ValueError as error:
        fault = first_fault(error) if isinstance(error, ValidationError) else str(error)
        raise ValueError(f"{path} is not a usable {what}: {fault.rstrip('.')}.") from None
