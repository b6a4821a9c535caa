"""The report: one page that holds its data, style and script, and fetches nothing."""

import html
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from poseseek._checks import whole_number
from poseseek.files import FileKind, check_file, starts_with, write_text
from poseseek.pose.sequence import Sequences
from poseseek.retrieval import Match
from poseseek.retrieval.explanation import options_behind
from poseseek.retrieval.options import SearchKeywords
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import Matches, Searched
from poseseek.viz.content import content
from poseseek.viz.style import label, readable

if TYPE_CHECKING:
    from typing_extensions import Unpack

_REPORT = FileKind(
    "a report", (".html", ".htm"), starts_with(rb"<!doctype html>\n<!-- A poseseek report -->")
)


def check_report_path(path: str | PathLike[str]) -> Path:
    """Check that a report may be saved at this path, so that a command fails before it searches."""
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
    first, more, matching = request.examples[0], len(request.examples) - 1, request.matching
    facts = [
        f"The best {shown:,} of {found:,} matches" if shown < found else f"{found:,} matches",
        f"query of {first.duration:.2f} s" + f", and {more} more" * bool(more),
        f"method {matching.method}",
        *([f"only {', '.join(matching.parts)}"] if matching.parts else []),
        *(f"{part} × {weight:g}" for part, weight in matching.weights),
    ]
    if found < 2:
        facts[0] = "1 match" if found else "No match"
    return " · ".join(map(readable, facts))


def report(
    query: Sequences | Matches,
    recordings: Searched | None = None,
    matches: Iterable[Match] | None = None,
    *,
    limit: int = 30,
    title: str | None = None,
    **options: "Unpack[SearchKeywords]",
) -> Report:
    """A page that plays each match beside the query, in step, and shows where they differ.

    Args:
        query: a search's result, and then `recordings` and `matches` may be left out. Otherwise
            it is the query that was searched for.
        recordings: what was searched: one, a list, or anything that gives one by name. Only those
            that are shown are fetched.
        matches: some or all of that search's matches.
        limit: how many of the first matches to show.
        title: the page's heading.
        options: the search's options. They are needed only for matches that were made by hand.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("wave", 1.5)])
        >>> page = ps.report(ps.search(take.clip(take.gestures[0]), take.recordings, k=2))
        >>> "2 matches" in page.html  # page.save("matches.html") writes it
        True
    """
    if isinstance(query, Matches):
        recordings = query.recordings if recordings is None else recordings
        matches = query if matches is None else matches
        query = query.request.original_examples
    if recordings is None or matches is None:
        raise TypeError("report takes a search's result, or else a query, recordings and matches")
    listed = matches if isinstance(matches, Matches) else list(matches)
    chosen = options_behind(listed, options)
    request = Request.of(query, chosen.matching)
    shown = listed[: whole_number(limit, "limit", 1)]
    data = content(request, recordings, shown, chosen.threads)
    heading = f"Matches for {label(request.examples[0]) or 'the query'}" if title is None else title
    page = Template(_asset("report.html")).substitute(
        title=html.escape(readable(heading, 400)),
        summary=html.escape(_summary(request, len(shown), len(listed))),
        style=_asset("report.css"),
        script=_asset("figures.js") + _asset("report.js"),
        # Escaping "<" keeps a name that holds "</script>" from ending the data's element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return Report(page)
