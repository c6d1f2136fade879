"""Passwords come from the environment, and are struck from whatever is logged."""

import logging
import os
import re
from urllib.parse import quote

from fragvision.errors import InputError

VARIABLE = re.compile(r"\$\{(\w+)\}")
WRITTEN = re.compile(
    r"://[^/:]*:(?!\$\{\w+\}@).+@|[?&;_/](pass|password|passwd|pwd|token|key|apikey)=(?!\$\{)[^&]",
    re.I,
)
_known: set[str] = set()


def expanded(text: str, *, in_url: bool = False) -> str:
    """With each ${NAME} taken from the environment."""

    def value(match: re.Match[str]) -> str:
        if not (secret := os.environ.get(match[1])):
            raise InputError(f"the environment has no {match[1]}")
        _known.update([secret, encoded := quote(secret, safe="")])
        return encoded if in_url else secret

    return VARIABLE.sub(value, text)


def check_url(text: str) -> str:
    if "://" in text and WRITTEN.search(text):
        raise InputError("put ${NAME} where the password is, and set NAME in the environment")
    expanded(text)
    return text


def check_password(text: str) -> str:
    if not VARIABLE.fullmatch(text):
        raise InputError('write "${NAME}" here, and set NAME in the environment')
    expanded(text)
    return text


class Discreet(logging.Formatter):
    """Libraries put addresses in their messages and tracebacks."""

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in sorted(_known, key=len, reverse=True):
            text = text.replace(secret, "***")
        return text
