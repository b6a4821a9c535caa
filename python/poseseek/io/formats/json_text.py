"""JSON, with errors that name the cause."""

import gc
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jiter

# Where a list, an object or null ends a line and another starts the next, with no comma between.
_BETWEEN_DOCUMENTS = re.compile(rb"(?<=[\]}l])(?=[ \t]*[\r\n]\s*[\[{n])")


def _utf8(data: bytes) -> bytes:
    encoding = json.detect_encoding(data)
    return data if encoding == "utf-8" else data.decode(encoding).encode()


def parse_json(data: bytes) -> Any:
    try:
        # Several times as fast as the standard parser, and it too takes NaN.
        return jiter.from_json(_utf8(data), cache_mode="keys")
    except ValueError as error:
        raise ValueError(f"expected JSON: {error}") from None


def parse_documents(data: bytes) -> Any:
    """One document, or the list of those that stand one under another, as in JSON Lines."""
    try:
        return parse_json(data)
    except ValueError as error:
        if "trailing characters" not in str(error):
            raise
    return parse_json(b"[" + _BETWEEN_DOCUMENTS.sub(b",", _utf8(data)) + b"]")


@contextmanager
def collector_paused() -> Iterator[None]:
    """A document is millions of lists without a cycle, which Python would scan again and again."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@contextmanager
def structure_errors() -> Iterator[None]:
    """For code that walks a document as if it had the right structure."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"expected the key {error}") from None
    except (TypeError, AttributeError, IndexError, OverflowError) as error:
        raise ValueError(f"expected the same structure throughout: {error}") from None
