"""`poseseek discover`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import poseseek
from poseseek.cli import archives, inputs, matching
from poseseek.cli.outputs import check_report
from poseseek.cli.rows import print_json
from poseseek.cli.terminal import complain, print_table, progress
from poseseek.pose.naming import track_name

if TYPE_CHECKING:
    from poseseek.pairs import Motifs


@inputs.with_reader
def discover(
    recordings: Annotated[list[Path], Argument(help="Files and folders to look through.")],
    seconds: Annotated[
        str, Option(help="SHORTEST:LONGEST for the movements, or one length.")
    ] = "1:3",
    k: Annotated[int, Option("-k", "--k", help="The most motifs.")] = 10,
    parts: matching.Parts = None,
    weights: matching.Weights = None,
    mirror: Annotated[
        bool, Option("--mirror", help="Count a mirror image as the same motif.")
    ] = False,
    person: Annotated[str | None, Option(help="Take only this one of several people.")] = None,
    *,
    reader: inputs.Reader,
    threads: inputs.Threads = None,
    as_json: inputs.AsJson = False,
    report: Annotated[
        Path | None, Option(help="Write an .html page in which to play and name the motifs.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        Option("-o", "--output", help="Write annotations as .csv or ELAN .eaf. Repeatable."),
    ] = None,
) -> None:
    """Find the movements that recur, without an example, and list duplicate takes."""
    from poseseek.io.annotations.saving import check_annotations_path, save_annotations

    lengths = _lengths(seconds)
    comparing = matching.matching_options(parts, weights, mirror, None)
    if any(map(archives.is_index, recordings)):
        raise ValueError("discover takes files and folders of recordings, got an index")
    for path in files or ():
        check_annotations_path(path)
    check_report(report)
    loaded = reader.given(person=person).recordings(recordings)
    with progress("Discovering") as advance:
        motifs = poseseek.discover(
            loaded,
            lengths,
            k,
            parts=comparing["parts"],
            weights=comparing["weights"],
            mirror=mirror,
            threads=threads,
            progress=advance,
        )
    for path in files or ():
        save_annotations(path, motifs.annotations(), loaded)
        complain("wrote", path)
    if report:
        poseseek.report(motifs).save(report)
        complain("wrote", report)
    (_print_json if as_json else _print_tables)(motifs)


def _lengths(text: str) -> tuple[float, float]:
    shortest, has_two, longest = text.partition(":")
    try:
        return float(shortest), float(longest if has_two else shortest)
    except ValueError:
        raise ValueError(f"--seconds must be like 1:3 or 2, got {text!r}") from None


def _print_json(motifs: "Motifs") -> None:
    from poseseek.outputs.tables import COLUMNS, records

    listed = [{"name": each.name, "matches": records(each.matches, COLUMNS)} for each in motifs]
    duplicates = [dataclasses.asdict(duplicate) for duplicate in motifs.duplicates]
    print_json({"motifs": listed, "duplicates": duplicates})


def _print_tables(motifs: "Motifs") -> None:
    if motifs:
        rows = [
            (
                number,
                len(motif.matches),
                len({match.position for match in motif.matches}),
                f"{motif.example.duration:.1f}",
                _clip(first.recording, first.start, first.stop, first.person),
            )
            for number, motif in enumerate(motifs, 1)
            for first in motif.matches[:1]
        ]
        print_table(["motif", "matches", "recordings", "seconds", "example"], rows, ["example"])
    else:
        print("No movement recurs.")
    if motifs.duplicates:
        print()
        copies = [
            (
                _clip(each.recording, each.start, each.stop, each.person),
                _clip(each.original, each.original_start, each.original_stop, each.original_person),
            )
            for each in motifs.duplicates
        ]
        print_table(["duplicate", "original"], copies, ["duplicate", "original"])


def _clip(recording: str, start: int, stop: int, person: str | None) -> str:
    """As `poseseek search` takes its query."""
    return track_name(f"{recording}@{start}:{stop}", person)
