"""Exporting a model or a query for the C library. See docs/embedding.md."""

from collections.abc import Iterable
from os import PathLike
from pathlib import PurePath
from typing import Any, Protocol, runtime_checkable

from poseseek._core.spotter import COUNTER_EXAMPLE
from poseseek.description import Description, header, setup_like, write_export
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.sequence import Sequences
from poseseek.retrieval.driver import plan_for_any_length, what_is_wanted
from poseseek.retrieval.options import CommonKeywords, SearchOptions
from poseseek.retrieval.plan import Request
from poseseek.retrieval.threshold import calibration_of

# Those of `search` that an export can hold. The C caller gives the number of matches.
_SEARCH_KEYWORDS = (
    "max_distance",
    "sensitivity",
    "counter_examples",
    *CommonKeywords.__annotations__,
)


@runtime_checkable
class _Model(Protocol):
    def export(self, path: str | PathLike[str]) -> None: ...


def export(model: _Model | Sequences, path: str | PathLike[str], **options: Any) -> None:
    """Write one file that the C library runs without Python.

    The file appears whole or not at all. An earlier export is replaced, and any other file of that
    name raises FileExistsError.

    Args:
        model: a Spotter, a Detector or a GestureClassifier; or a query, which is one example or a
            list of them.
        options: for a model, those of its own `export`. For a query, the `skeleton`, `fps` and
            `up` of the joints to be searched, which are by default the first example's, and
            `max_distance`, `sensitivity`, `counter_examples`, `parts`, `weights`, `mirror` and
            `speed` as in `search`.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1)])
        >>> wave = take.clip(take.gestures[0])
        >>> ps.export(ps.Spotter({"wave": wave}), "spotter.psx")
        >>> ps.export(wave, "query.psx", fps=60, max_distance="auto")
    """
    if isinstance(model, _Model):
        model.export(path, **options)
    elif isinstance(model, (PoseSequence, Iterable)) and not isinstance(model, str):
        write_export(path, _query_description(model, **options))
    else:
        raise TypeError(
            "only a Spotter, a Detector, a GestureClassifier or a query's examples can be "
            f"exported, got a {type(model).__name__}"
        )


def _query_description(
    query: Sequences,
    *,
    skeleton: Skeleton | str | None = None,
    fps: float | None = None,
    up: str | None = None,
    **keywords: Any,
) -> Description:
    if unknown := [name for name in keywords if name not in _SEARCH_KEYWORDS]:
        raise TypeError(
            f"an exported query takes skeleton, fps, up, {', '.join(_SEARCH_KEYWORDS)}, "
            f"got {unknown[0]}"
        )
    options = SearchOptions.of(**keywords)
    request = Request.of(query, options.matching, options.counter_examples)
    setup = setup_like(request.examples[0].setup, skeleton, fps, up)
    plan = plan_for_any_length(request, setup)
    wanted = what_is_wanted(request, [setup], options, lambda *_: plan)
    # An export is shipped, and a loaded file's name would show its author's folders.
    names = [PurePath(each.name or f"#{n}").name for n, each in enumerate(request.examples)]
    return header("query", setup, names) | {
        "descriptor": plan.descriptor,
        "variants": [
            each.description(each.example) | calibration_of(request, each)._asdict()
            for each in plan.variants
        ],
        "counter_examples": [
            {
                "descriptor": side.descriptor,
                "variants": [each.description(COUNTER_EXAMPLE) for each in side.variants],
            }
            for side in plan.of_counter_examples()
        ],
        "max_distance": wanted.max_distance,
        "least_probability": wanted.request.least_probability,
    }
