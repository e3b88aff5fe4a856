"""Names as people type them."""

import re
from collections.abc import Iterable


def spelling(name: str) -> str:
    """Letter case, and the choice between space, hyphen and underscore, do not matter."""
    return re.sub(r"[\s_-]+", "-", name.strip().casefold())


def choose(what: str, name: object, choices: Iterable[str]) -> str:
    """The choice that `name` spells, or an error that lists them."""
    known = {spelling(choice): choice for choice in choices}
    if not isinstance(name, str) or spelling(name) not in known:
        raise ValueError(f"Unknown {what} {name!r}. Choose from: {', '.join(known.values())}.")
    return known[spelling(name)]
