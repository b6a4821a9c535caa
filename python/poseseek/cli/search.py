"""`poseseek search`."""

import re
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from poseseek.cli import archives, inputs, matching, outputs, refining
from poseseek.cli import sensitivity as sensitivities
from poseseek.cli.clips import cut, read_clip
from poseseek.cli.matches import print_counts, print_matches, print_miss
from poseseek.cli.terminal import complain, progress
from poseseek.pose import PoseSequence
from poseseek.retrieval import Match, Matches
from poseseek.retrieval.methods import DEFAULT_METHOD, METHODS, MethodName
from poseseek.retrieval.options import SearchKeywords
from poseseek.retrieval.search import search as search_recordings


@inputs.with_reader
def search(
    query: Annotated[str, Argument(help="The example's file; FILE@40:70 or FILE@1.5s:3s cuts it.")],
    recordings: Annotated[list[Path], Argument(help="Files and folders to search, or one index.")],
    frames: Annotated[str | None, Option(help="The query's range, such as 40:70.")] = None,
    seconds: Annotated[str | None, Option(help="The query's range, such as 1.5:3.")] = None,
    k: Annotated[
        int | None, Option("-k", "--k", help="The most matches; 10 unless limited otherwise.")
    ] = None,
    max_distance: Annotated[float | None, Option(help="Give every match up to this.")] = None,
    every: Annotated[
        bool, Option("--all", help="Give all occurrences: the probable matches.")
    ] = False,
    level: sensitivities.Level = None,
    rate: sensitivities.Rate = None,
    background: sensitivities.Background = None,
    examples: Annotated[
        list[str] | None, Option("--example", help="One more example, as FILE@RANGE. Repeatable.")
    ] = None,
    unwanted: matching.CounterExamples = None,
    refine: refining.Refine = False,
    marks: refining.MarksFile = None,
    label: refining.Label = None,
    parts: matching.Parts = None,
    weights: matching.Weights = None,
    mirror: matching.Mirror = False,
    speed: matching.Speed = None,
    method: Annotated[str, Option(help=f"One of {', '.join(METHODS)}.")] = DEFAULT_METHOD,
    only: archives.Only = None,
    exclude: archives.Exclude = None,
    where: archives.Where = None,
    approximate: Annotated[
        bool,
        Option("--approximate", help="Search an index sooner, at the risk of missing a match."),
    ] = False,
    scheduler: archives.Scheduler = None,
    person: Annotated[str | None, Option(help="Who performs the query, of several.")] = None,
    query_skeleton: Annotated[str | None, Option(help="--skeleton for the examples alone.")] = None,
    query_fps: Annotated[float | None, Option(help="--fps for the examples alone.")] = None,
    query_up: Annotated[str | None, Option(help="--up for the examples alone.")] = None,
    *,
    reader: inputs.Reader,
    threads: inputs.Threads = None,
    as_json: inputs.AsJson = False,
    report: outputs.Report = None,
    files: outputs.Files = None,
    clip_folder: outputs.Clips = None,
    npz_clips: outputs.NpzClips = False,
) -> None:
    """Find the query's movement in recordings."""
    if frames and seconds:
        raise ValueError("give the query's range with --frames or with --seconds, got both")
    sensitivity = sensitivities.sensitivity_option(level, rate, background, reader)
    limit = sensitivities.limit_option(max_distance, every, sensitivity)
    wanted = outputs.Outputs(report, files, clip_folder, reader.hints.get("fps"), npz_clips)
    comparing = matching.matching_options(parts, weights, mirror, speed)
    own = reader.given(skeleton=query_skeleton, fps=query_fps, up=query_up, person=person)
    example = _read_example(query, own)
    if span := frames or seconds:
        example = cut(example, span, seconds=bool(seconds))
    clips = [example, *(_read_example(clip, own) for clip in examples or ())]
    count = 10 if k is None and limit is None else k
    refinement = refining.Refinement(refine, marks, label, count)
    options: SearchKeywords = {
        **cast(SearchKeywords, comparing),
        "method": cast(MethodName, method),  # the search checks it
        "k": refinement.depth,
        "max_distance": limit,
        "sensitivity": sensitivity,
        "counter_examples": [_read_example(clip, own) for clip in unwanted or ()],
        "threads": threads,
    }
    with ExitStack() as stack:
        find: Callable[..., Matches]
        if any(map(archives.is_index, recordings)):
            if len(recordings) > 1:
                raise ValueError(f"an index is searched on its own, got {len(recordings)} paths")
            index = archives.opened(recordings[0])
            options["include"], options["where"] = archives.filters(index, only, where, exclude)
            refinement.read(index)
            options["exact"] = not approximate
            options["client"] = stack.enter_context(archives.client_of(scheduler))
            find, loaded = partial(index.search, clips), []
        else:
            if only or exclude or where or scheduler:
                raise ValueError(
                    "--only, --exclude, --where and --scheduler need an index, got files"
                )
            loaded = reader.recordings(recordings)
            refinement.read(loaded)
            find = partial(search_recordings, clips, loaded)
        options["progress"] = stack.enter_context(progress("Searching"))
        matches = refinement.apply(find(**options))
        misses: list[Match] = []
        if not matches and limit is not None:
            with warnings.catch_warnings():  # the first search has given them
                warnings.simplefilter("ignore")
                misses = find(**{**options, "k": 1, "max_distance": None, "sensitivity": None})
    wanted.write(matches, threads=threads, marks=refinement.marks)
    print_matches(matches, as_json)
    for miss in misses:
        print_miss(miss, as_json)
    if limit == "auto" and matches:
        print_counts(matches, loaded, as_json)


def _read_example(text: str, reader: inputs.Reader) -> PoseSequence:
    """A warning names the option for the examples alone: --fps would re-time the recordings too."""
    with warnings.catch_warnings(record=True) as caught:
        clip = read_clip(text, reader)
    for warning in caught:
        complain("warning", re.sub(r"--(fps|up|skeleton)\b", r"--query-\1", str(warning.message)))
    return clip
