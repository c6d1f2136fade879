"""Optional parts, and how to install them."""

from collections.abc import Iterator
from contextlib import contextmanager

from fragvision.errors import InputError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of an optional part."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error.name} is not installed; it comes with the {extra} extra: "
            f'pip install ".[{extra}]" in the fragvision checkout'
        ) from error
