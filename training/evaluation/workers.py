"""Sending a job to another process, together with all that the user has registered in this one."""

import functools
import hashlib
import importlib
import pickle
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from retro_env.control import registry
from retro_env.spaces.attributes import ATTRIBUTES, register_attribute

PACKAGES = ("retro_env", "retro_env.agents", "retro_env.training")
REGISTER = {
    "bot": registry.register_bot,
    "movement": registry.register_movement,
    "gun": registry.register_gun,
}
_registered: dict[str, bytes] = {}  # in a worker, so that nothing is compiled again for each job


class UnsendableError(ValueError):
    """A job cannot be pickled here, or unpickled there."""


class PackedJob(NamedTuple):
    """Each is a pickled call. A registration that could not be pickled is the reason instead."""

    call: bytes
    registrations: dict[str, bytes | str]


@functools.cache
def code_version() -> str:
    """The release and a digest of its sources, since two checkouts can share a release number."""
    digest = hashlib.sha256()
    folders = [Path(importlib.import_module(name).__path__[0]) for name in PACKAGES]
    sources = {path for folder in folders for path in folder.rglob("*.py")}
    for text in sorted(path.read_text("utf-8") for path in sources):
        digest.update(text.encode())
    return f"{version('retro-env')} (code {digest.hexdigest()[:8]})"


def _registrations() -> dict[str, Callable[[], Any]]:
    """The calls that would repeat the user's registrations."""
    attributes: dict[str, Callable[[], Any]] = {
        f"attribute {name!r}": functools.partial(
            register_attribute, name, a.function, a.low, a.high
        )
        for name, a in ATTRIBUTES.items()
        if a.function
    }
    return attributes | {
        f"{kind} {name!r}": functools.partial(register, name, *entry)
        for kind, register in REGISTER.items()
        for name, entry in registry.entries(kind).items()
        if not str(entry.target).startswith("retro_env.")
    }


def pack_jobs(function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[PackedJob]:
    """Pickling runs a user's code, which may raise anything."""
    registrations: dict[str, bytes | str] = {}
    for name, call in _registrations().items():
        try:
            registrations[name] = cloudpickle.dumps(call)
        except Exception as error:  # it matters only to a job that uses this name
            registrations[name] = str(error)
    try:
        calls = [cloudpickle.dumps(functools.partial(function, job)) for job in jobs]
    except Exception as error:
        raise UnsendableError(f"This job cannot be sent to a worker: {error}.") from None
    return [PackedJob(call, registrations) for call in calls]


def _register(name: str, call: bytes | str) -> str | None:
    """Returns what went wrong, if anything did."""
    if isinstance(call, str):
        return call
    if _registered.get(name) != call:
        try:
            pickle.loads(call)()
        except Exception as error:
            return str(error)
        _registered[name] = call
    return None


def run_packed(job: PackedJob) -> Any:
    faults = {name: _register(name, call) for name, call in job.registrations.items()}
    try:
        call = pickle.loads(job.call)
    except Exception as error:
        raise UnsendableError(f"A worker cannot load this job: {error}.") from None
    try:
        return call()
    except ValueError as error:
        for name, fault in faults.items():
            if fault and name.partition(" ")[2] in str(error):
                raise UnsendableError(f"The {name} cannot reach a worker: {fault}.") from None
        raise
