"""The report: one page that holds its data, style and script, and fetches nothing."""

import html
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template
from typing import Any

from poseseek._checks import whole_number
from poseseek.files import FileKind, check_file, starts_with, write_text
from poseseek.retrieval import Match
from poseseek.retrieval.explanation import as_searched
from poseseek.retrieval.request import Examples, Request, sequences
from poseseek.retrieval.results import Searched
from poseseek.viz.content import content
from poseseek.viz.style import label, readable

_REPORT = FileKind(
    "a report", (".html", ".htm"), starts_with(rb"<!doctype html>\n<!-- A poseseek report -->")
)


def check_report_path(path: str | PathLike[str]) -> Path:
    """Raise what `Report.save` would about the path, before a long search."""
    return check_file(path, _REPORT)


@dataclass(frozen=True)
class Report:
    """A finished page. A notebook shows it in place."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """An earlier report is replaced. Any other file of that name raises FileExistsError."""
        write_text(path, _REPORT, self.html)

    def _repr_html_(self) -> str:
        return (
            '<iframe title="poseseek report" sandbox="allow-scripts" '
            f'style="width:100%;height:760px;border:0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


def _asset(name: str) -> str:
    return files("poseseek.viz").joinpath(name).read_text(encoding="utf-8")


def _summary(request: Request, shown: int, found: int) -> str:
    first, more = request.examples[0], len(request.examples) - 1
    facts = [
        f"The best {shown:,} of {found:,} matches" if shown < found else f"{found:,} matches",
        f"query of {first.duration:.2f} s" + f", and {more} more" * bool(more),
        f"method {request.method}",
        *([f"only {', '.join(request.parts)}"] if request.parts else []),
        *(f"{part} × {weight:g}" for part, weight in request.weights.items()),
    ]
    if found < 2:
        facts[0] = "1 match" if found else "No match"
    return " · ".join(map(readable, facts))


def report(
    query: Examples,
    recordings: Searched,
    matches: Iterable[Match],
    *,
    limit: int = 30,
    title: str | None = None,
    **options: Any,
) -> Report:
    """A page that plays each match beside the query, in step, and shows where they differ.

    Args:
        query, recordings, options: as the search was given them. The recordings may be one, a
            list, or anything that gives one by name; only those that are shown are fetched.
            `method` and `mirror` may be left out, as for `explain`.
        limit: how many of the first matches to show.
        title: the page's heading.
    """
    examples, listed = sequences(query, "the query"), list(matches)
    shown = listed[: whole_number(limit, "limit", 1)]
    request, data = as_searched(
        lambda each: (
            Request.of_search(examples, each),
            content(examples, recordings, shown, each),
        ),
        options,
        listed,
    )
    heading = f"Matches for {label(request.examples[0]) or 'the query'}" if title is None else title
    page = Template(_asset("report.html")).substitute(
        title=html.escape(readable(heading, 400)),
        summary=html.escape(_summary(request, len(shown), len(listed))),
        style=_asset("report.css"),
        script=_asset("figures.js") + _asset("report.js"),
        # Without a "<", no name can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return Report(page)
