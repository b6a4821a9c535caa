"""`poseseek evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import poseseek
from poseseek._checks import one_of
from poseseek.cli import inputs, labelled, models
from poseseek.cli import sensitivity as sensitivities
from poseseek.cli.annotations import LabelFiles, Partial, with_label_files
from poseseek.cli.evaluate_clips import evaluate_clips
from poseseek.cli.rows import print_json
from poseseek.cli.terminal import print_table, progress

_FINDERS = ("detector", "spotter", "search")


@inputs.with_reader
@with_label_files
def evaluate(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="[MODEL] DATA...",
            help=f"Recordings, with --annotations. Or clips: {labelled.DATA_HELP}",
        ),
    ],
    method: Annotated[
        str | None,
        Option(help="For recordings: detector, spotter or search. For clips: gesture or sru-hos."),
    ] = None,
    partial: Partial = None,
    folds: Annotated[
        int | None, Option(min=2, help="Into how many parts to divide the recordings; 5.")
    ] = None,
    examples: Annotated[
        int | None, Option(min=1, help="How many of each label a Spotter or a search gets; 3.")
    ] = None,
    overlap: Annotated[
        float | None, Option(min=0, max=1, help="The least intersection over union of a hit; 0.3.")
    ] = None,
    level: sensitivities.Level = None,
    rate: sensitivities.Rate = None,
    background: sensitivities.Background = None,
    live: models.Live = False,
    confusion: Annotated[
        Path | None, Option(help="Draw the clips' confusion matrix to a .png, .svg or .pdf file.")
    ] = None,
    view: labelled.View = None,
    classes: labelled.Classes = None,
    seed: labelled.Seed = 0,
    person: Annotated[str | None, Option(help="Whose labels they are, of several.")] = None,
    *,
    label_files: LabelFiles,
    reader: inputs.Reader,
    threads: inputs.Threads = None,
    as_json: inputs.AsJson = False,
) -> None:
    """Score a model on labelled recordings or clips. Without a model, train and cross-validate."""
    reader = reader.given(person=person)
    options: dict[str, Any] = {"folds": folds, "examples": examples, "overlap": overlap}
    options = {name: value for name, value in options.items() if value is not None}
    if not label_files:
        is_for_recordings = options or live or background or {partial, level, rate} != {None}
        if is_for_recordings or method in _FINDERS or models.finds_gestures(paths[0]):
            raise ValueError(
                "scoring a detector, a Spotter or a search needs recordings and their --annotations"
            )
        method = method or "gesture"
        evaluate_clips(paths, confusion, method, view, classes, seed, reader, threads, as_json)
        return
    if confusion or view or classes:
        raise BadParameter("--confusion, --view and --classes are for clips, not for --annotations")
    chosen: Any = one_of(method or "detector", "with --annotations, --method", _FINDERS)
    if has_model := models.is_model(model := paths[0]):
        if not (paths := paths[1:]):
            raise ValueError(f"expected recordings after the model {model}, got none")
        if method or folds or examples or seed:
            raise ValueError("--method, --folds, --examples and --seed are not for a MODEL")
        chosen = models.load_detector_or_spotter(model, threads)
        reader = reader.like(models.setup_of(chosen))
    sensitivity = sensitivities.sensitivity_option(level, rate, background, reader)
    if isinstance(chosen, poseseek.Spotter) and sensitivity is not None:
        chosen, sensitivity = chosen.load(model, sensitivity=sensitivity), None
    recordings, marks, complete = label_files.with_recordings(paths, reader, partial)
    with progress("Scoring") as advance:
        result = poseseek.evaluate(
            recordings,
            marks,
            chosen,
            complete=complete,
            sensitivity=sensitivity,
            live=live,
            random_state=seed,
            threads=threads,
            progress=advance,
            **options,
        )
    files = len({each.name for each in recordings})
    if has_model:
        protocol = f"the model as it is, on {files} recording(s)"
    elif files > 1:
        protocol = f"each of {files} recordings by a {chosen} that learnt only from others"
    else:
        protocol = "stretches of one recording held out in turn (new recordings may score lower)"
    if as_json:
        print_json({"protocol": protocol, **result.as_dict()})
        return
    header, *rows = result.table()
    print_table(header, rows, text=["label"])
    print(f"\nF1 {result.f1:.3f} by event and {result.frames.f1:.3f} by frame: {protocol}.")
