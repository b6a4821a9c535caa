"""`poseseek detect`."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

import poseseek
from poseseek.cli import inputs, models
from poseseek.cli import sensitivity as sensitivities
from poseseek.cli.annotations import LabelFiles, with_label_files
from poseseek.cli.outputs import check_report
from poseseek.cli.pictures import Pictures
from poseseek.cli.rows import print_json, print_rows, range_cells
from poseseek.cli.terminal import complain
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation, annotations_by_recording

if TYPE_CHECKING:
    from poseseek.detect.detection import Detection
    from poseseek.detect.tally import Tally
    from poseseek.outputs.per_recording import Output

_ETHOGRAMS = Pictures("poseseek ethogram")
_EACH = "With {name} in it, each recording gets a file."


@inputs.with_reader
@with_label_files
def detect(
    model: Annotated[Path, Argument(help="A detector from `poseseek train`.")],
    recordings: Annotated[list[Path], Argument(help="Files and folders to look through.")],
    files: Annotated[
        list[Path] | None,
        Option(
            "-o", "--output", help=f"Write the events as .csv, .json or .eaf. {_EACH} Repeatable."
        ),
    ] = None,
    add_to: Annotated[
        Path | None,
        Option(
            help="Your .eaf file, or a folder of them: the .eaf output is a copy with new tiers."
        ),
    ] = None,
    by_frame: Annotated[
        Path | None, Option(help=f"Write a .csv with a row for each frame. {_EACH}")
    ] = None,
    counts: Annotated[
        Path | None, Option(help="Write each recording's counts and durations as .csv.")
    ] = None,
    ethogram: Annotated[
        Path | None,
        Option(help=f"Draw the events, beside any --annotations, as .png, .svg or .pdf. {_EACH}"),
    ] = None,
    report: Annotated[
        Path | None, Option(help="Write an .html page in which to check them, least sure first.")
    ] = None,
    summary: Annotated[
        bool, Option("--summary", help="Print counts and durations instead of the events.")
    ] = False,
    level: sensitivities.Level = None,
    rate: sensitivities.Rate = None,
    background: sensitivities.Background = None,
    live: models.Live = False,
    person: Annotated[str | None, Option(help="Whom to look at; by default everyone.")] = None,
    *,
    label_files: LabelFiles,
    reader: inputs.Reader,
    threads: inputs.Threads = None,
    as_json: inputs.AsJson = False,
) -> None:
    """Find every gesture that a detector has learnt."""
    from poseseek.detect.tally import tally
    from poseseek.outputs import detections as outputs

    elan_files = [path for path in files or () if path.suffix.lower() == ".eaf"]
    if add_to and not elan_files:
        raise BadParameter("--add-to needs an ELAN output, such as -o 'copies/{name}.eaf'")
    if label_files and not ethogram:
        raise BadParameter("--annotations is for --ethogram; `poseseek evaluate` scores by them")
    check_report(report)
    wanted = [(outputs.EVENTS, path) for path in files or ()]
    wanted += [(outputs.FRAMES, by_frame)] if by_frame else []
    wanted += [(outputs.COUNTS, counts)] if counts else []
    wanted += [(_ETHOGRAMS.output(ethogram), ethogram)] if ethogram else []
    # Names are checked before the reading, and those with {name} again once they are known.
    _check(wanted, [])
    detector = models.load_detector(model, threads)
    reader = reader.given(person=person).like(models.setup_of(detector))
    setting = sensitivities.sensitivity_option(level, rate, background, reader)
    loaded = reader.recordings(recordings)
    _check(wanted, loaded)
    if add_to:
        for path in elan_files:
            outputs.originals_for(path, loaded, add_to)
    marks = label_files.annotations(loaded)
    found = detector.detect(loaded, sensitivity=setting, live=live)
    labels, written = list(map(str, detector.classes_)), []
    for path in files or ():
        original = add_to if path in elan_files else None
        written += outputs.save_detections(path, found, loaded, add_to=original)
    if by_frame:
        written += outputs.save_frame_table(by_frame, found, loaded, detector=detector)
    if counts:
        written += outputs.save_tally(counts, found, loaded, labels=labels)
    if ethogram:
        written += _draw(ethogram, found, loaded, marks, labels)
    if report:
        poseseek.report(found, loaded).save(report)
        written.append(report)
    for path in written:
        complain("wrote", path)
    if summary:
        _print_tally(tally(found, loaded, labels=labels), as_json)
    else:
        _print_events(found, as_json)


def _check(wanted: list[tuple["Output", Path]], recordings: list[PoseSequence]) -> None:
    paths = [path for output, pattern in wanted for path in output.check(pattern, recordings)]
    for path, count in Counter(map(os.path.realpath, paths)).items():
        if count > 1:
            raise ValueError(f"{count} outputs would be written to {path}")


def _draw(
    pattern: Path,
    found: Sequence["Detection"],
    recordings: list[PoseSequence],
    marks: list[Annotation],
    labels: list[str],
) -> list[Path]:
    from matplotlib.figure import Figure

    from poseseek.viz.ethogram import ethogram_size, plot_ethogram

    files = _ETHOGRAMS.output(pattern).prepare(pattern, recordings)
    events, truth = (annotations_by_recording(recordings, own) for own in (found, marks))
    rows = len({*labels, *(mark.label for mark in marks)} - {None})
    for file, places in files.items():
        figure = Figure(ethogram_size(len(places), rows), layout="constrained")
        plot_ethogram(
            [each for place in places for each in events[place]],
            [recordings[place] for place in places],
            annotations=[each for place in places for each in truth[place]],
            labels=labels,
            ax=figure.subplots(),
        )
        _ETHOGRAMS.write(file, figure)
    return list(files)


def _print_events(found: Sequence["Detection"], as_json: bool) -> None:
    from poseseek.outputs import detections, tables

    if as_json:
        print_json(tables.records(found, detections.COLUMNS))
    elif not found:
        print("No gesture.")
    else:
        print_rows(
            [
                {"recording": each.recording, "person": each.person, "label": each.label}
                | range_cells(each)
                | {"probability": f"{each.probability:.3f}"}
                for each in found
            ]
        )


def _print_tally(rows: list["Tally"], as_json: bool) -> None:
    def cells(row: "Tally") -> dict[str, object]:
        return {
            "recording": row.recording,
            "person": row.person,
            "label": row.label,
            "bouts": row.bouts,
            "seconds": f"{row.seconds:.2f}",
            "share": f"{row.share:.1%}",
            "mean seconds": f"{row.mean_seconds:.2f}" if row.bouts else None,
            "first at": f"{row.first_time:.2f}" if row.bouts else None,
        }

    if as_json:
        print_json([row._asdict() for row in rows])
    else:
        print_rows(list(map(cells, rows)))
