"""The table of kinds."""

from dataclasses import dataclass
from functools import partial
from typing import Callable

from ..fragment import Fragment
from ..native import Sanitizer

# C or POSIX forbids the mistake, but none of the sanitizers looks for it.
NO_SANITIZER = None


@dataclass(frozen=True)
class Kind:
    name: str
    # The one that is tried first.
    sanitizer: Sanitizer | None
    build: Callable[[Fragment], None]


KINDS: dict[str, Kind] = {}


def register(name: str, sanitizer: Sanitizer | None, build: Callable):
    name = name.replace("_", "-")
    assert name not in KINDS, f"two kinds are named {name}"
    KINDS[name] = Kind(name, sanitizer, build)


def kind(sanitizer: Sanitizer | None):
    """Makes a function a kind, named after it."""

    def decorate(build):
        register(build.__name__, sanitizer, build)
        return build

    return decorate


def family(sanitizer: Sanitizer | None, rows: dict):
    """Makes a kind for each row, which the function is given. The row's key starts the kind's name."""

    def decorate(build):
        for key, row in rows.items():
            register(f"{key}-{build.__name__}", sanitizer, partial(build, row=row))
        return build

    return decorate
