"""JSON, with errors that name the cause."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def parse_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("expected lists of poses, got lists nested too deeply") from None


@contextmanager
def structure_errors() -> Iterator[None]:
    """For code that walks a document as if it had the right structure."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"expected the key {error}") from None
    except (TypeError, AttributeError, IndexError, OverflowError) as error:
        raise ValueError(f"expected the same structure throughout: {error}") from None
