"""`poseseek view`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from poseseek.cli import inputs
from poseseek.cli.annotations import LabelFiles, with_label_files
from poseseek.cli.outputs import check_report
from poseseek.cli.terminal import complain


def _option(hint: str, value: Any) -> str:
    """The word on a command line that gives a reader this hint again."""
    name = hint.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if isinstance(value, dict):
        value = [f"{old}={new}" for old, new in value.items()]
    if isinstance(value, (list, tuple)):
        value = ("x" if hint == "image_size" else ",").join(map(str, value))
    return f"--{name}={value}"


@inputs.with_reader
@with_label_files
def view(
    recordings: Annotated[list[Path], Argument(help="Files and folders to show.")],
    person: Annotated[str | None, Option(help="Show only this one of several people.")] = None,
    *,
    label_files: LabelFiles,
    reader: inputs.Reader,
    page: Annotated[
        Path, Option("-o", "--output", "--report", help="Where to write the page.")
    ] = Path("view.html"),
    opens: Annotated[
        bool | None,
        Option("--open/--no-open", help="Open the page in a browser; by default from a terminal."),
    ] = None,
) -> None:
    """Play recordings in a page, to select ranges, label them and copy their search."""
    import webbrowser

    from poseseek.viz import viewer

    check_report(page)
    loaded = reader.given(person=person).recordings(recordings)
    marks = label_files.annotations(loaded)
    options = [_option(hint, value) for hint, value in reader.hints.items()]
    command = viewer.Command(list(map(str, recordings)), options)
    viewer.view(loaded, marks, command=command).save(page)
    complain("wrote", page)
    if sys.stderr.isatty() if opens is None else opens:
        webbrowser.open(Path(os.path.abspath(page)).as_uri())
