"""Results about people in recordings, as a table or as JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from poseseek.cli.terminal import print_table

if TYPE_CHECKING:
    from poseseek import Detection, Match


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_rows(rows: Sequence[Mapping[str, object]], hidden: Sequence[str] = ()) -> None:
    """Rows with the same columns. The person is left out if no row has one, and None is blank."""
    has_people = any(row["person"] for row in rows)
    columns = [name for name in rows[0] if name not in hidden and (has_people or name != "person")]
    cells = (["" if row[name] is None else row[name] for name in columns] for row in rows)
    print_table(columns, cells, text=["recording", "clip", "person", "label"])


def range_cells(found: "Match | Detection") -> dict[str, str]:
    return {
        "frames": f"{found.start}:{found.stop}",
        "seconds": f"{found.start_time:.2f}:{found.stop_time:.2f}",
    }
