"""The exception that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line that names it and the cause."""


class NotFoundError(InputError):
    """What was named is not there."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file, or a place in one, before any error about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
