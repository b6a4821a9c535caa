"""CSV that a spreadsheet opens rightly, and in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

# Text that has a guard of its own gets another, so that taking one off gives it back.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def guarded(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from taking a name for a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def header_text(columns: Sequence[str]) -> str:
    """The mark before the names tells a spreadsheet that the file is UTF-8."""
    line = io.StringIO()
    csv.writer(line).writerow(map(guarded, columns))
    return "\ufeff" + line.getvalue()


def rows_text(rows: Iterable[Iterable[Any]]) -> str:
    lines = io.StringIO()
    csv.writer(lines, quoting=csv.QUOTE_NONNUMERIC).writerows(map(guarded, row) for row in rows)
    return lines.getvalue()


def table_text(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    return header_text(columns) + rows_text(rows)


def unedited_opening(columns: Sequence[str]) -> bytes:
    """A pattern for a table whose first column is text, as `table_text` wrote it.

    A spreadsheet drops needless quotes when it saves, so a file that was edited in one fails this.
    """
    return re.escape(header_text(columns)).encode() + rb'(?:"|\Z)'
