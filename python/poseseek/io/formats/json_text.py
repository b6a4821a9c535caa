"""JSON, with errors that name the cause."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jiter


def parse_json(data: bytes) -> Any:
    encoding = json.detect_encoding(data)
    data = data if encoding == "utf-8" else data.decode(encoding).encode()
    try:
        # Several times as fast as the standard parser, and it too takes NaN.
        return jiter.from_json(data, cache_mode="keys")
    except ValueError as error:
        raise ValueError(f"expected JSON: {error}") from None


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
