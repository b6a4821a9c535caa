"""`poseseek index`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import poseseek
from poseseek.cli import archives, inputs
from poseseek.cli.rows import print_json
from poseseek.cli.terminal import complain, print_table, progress

app = typer.Typer(help="Store recordings once, and search them many times faster.")

Folder = Annotated[Path, Argument(metavar="INDEX", help="The index's folder.")]


@app.command()
@inputs.with_reader
def add(
    folder: Folder,
    recordings: Annotated[list[Path], Argument(help="Files and folders to add.")],
    meta: Annotated[
        list[str] | None, Option(help="Metadata such as subject=s01. Repeatable.")
    ] = None,
    forget_hint: Annotated[
        list[str] | None, Option(help="A hint given earlier, such as fps, to drop. Repeatable.")
    ] = None,
    forget_meta: Annotated[
        list[str] | None, Option(help="A key of the metadata to drop. Repeatable.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace other recordings of the same name.")
    ] = False,
    scheduler: archives.Scheduler = None,
    *,
    reader: inputs.Reader,
    threads: inputs.Threads = None,
) -> None:
    """Add files, making the index if need be. Unchanged files are skipped.

    A file keeps the hints and metadata that it was added with, unless they are given again.
    Unreadable files are reported and the rest are added; the exit status is then 1.
    """
    metadata = archives.keys_and_values(meta, "--meta") if meta else None
    inputs.check_exist(recordings)
    index = archives.opened(folder, create=True)
    with archives.client_of(scheduler) as client, progress("Adding") as advance:
        result = index.add_files(
            recordings,
            metadata=metadata,
            forget_hints=[hint.replace("-", "_") for hint in forget_hint or ()],
            forget_metadata=forget_meta or (),
            replace=replace,
            threads=threads,
            client=client,
            progress=advance,
            **reader.hints,
        )
    for reason in result.failed.values():
        complain("skipped", reason)
    print(
        f"{len(result.added)} added, {len(result.unchanged)} unchanged, "
        f"{len(result.failed)} skipped."
    )
    if result.failed:
        raise typer.Exit(1)


@app.command("list")
def list_recordings(
    folder: Folder,
    only: archives.Only = None,
    where: archives.Where = None,
    as_json: inputs.AsJson = False,
) -> None:
    """Show the recordings."""
    index = archives.opened(folder)
    names, is_wanted = archives.filters(index, only, where)
    rows: list[dict[str, Any]] = [
        {**vars(entry), "skeleton": entry.skeleton.name or f"{len(entry.skeleton.joints)} joints"}
        for entry in index.entries(include=names, where=is_wanted)
    ]
    if as_json:
        print_json(rows)
        return
    cells = (
        [
            r["name"],
            r["person"] or "",
            r["frames"],
            f"{r['fps']:g}",
            r["skeleton"],
            json.dumps(r["metadata"], ensure_ascii=False) if r["metadata"] else "",
        ]
        for r in rows
    )
    columns = ["name", "person", "frames", "fps", "skeleton", "metadata"]
    print_table(columns, cells, text=["name", "person", "skeleton", "metadata"])


@app.command()
def remove(
    folder: Folder, names: Annotated[list[str], Argument(help="As `list` shows them.")]
) -> None:
    """Remove recordings. `compact` then frees their space."""
    try:
        archives.opened(folder).remove(names)
    except KeyError as error:
        raise ValueError(error.args[0]) from None
    print(f"{len(set(names))} removed.")


@app.command()
def verify(folder: Folder) -> None:
    """Check every checksum, and name what is damaged."""
    index = archives.opened(folder)
    with progress("Verifying") as advance:
        index.verify(progress=advance)
    print(f"All {len(index):,} recordings are sound.")


@app.command()
def repair(folder: Folder) -> None:
    """Rebuild a damaged or lost catalogue. Nothing is deleted.

    What could not be recovered is reported.
    """
    result = poseseek.Index.repair(folder)
    for loss in result.losses:
        complain("warning", loss)
    if result.set_aside is None:
        print(f"The catalogue of {result.recordings:,} recordings needs no repair.")
    else:
        print(f"{result.recordings:,} recovered. What was replaced is in {result.set_aside}.")


@app.command()
def compact(folder: Folder, threads: inputs.Threads = None) -> None:
    """Free the space of removed recordings, and rebuild damaged or outdated caches."""
    with progress("Compacting") as advance:
        archives.opened(folder).compact(threads=threads, progress=advance)
    print("Compacted.")
