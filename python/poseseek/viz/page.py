"""A page: one file that holds its data, style and scripts, and fetches nothing but videos."""

import hashlib
import html
import json
import os
from dataclasses import dataclass, field
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template
from typing import Literal
from urllib.parse import quote

from poseseek._platform import relative_path
from poseseek.files import FileKind, check_file, starts_with, write_text
from poseseek.viz.content import Content, Values
from poseseek.viz.style import readable

_REPORT = FileKind(
    "a report", (".html", ".htm"), starts_with(rb"<!doctype html>\n<!-- A poseseek report -->")
)
# The scripts run as one, in this order. The last of a kind's own starts the page.
_SHARED_SCRIPTS = "dom canvas poses figures csv marks toolbar video strip player keys"
_OWN_SCRIPTS = {
    "report": "verdicts cards timelines inspector report",
    "view": "scene lanes selection panel view",
}
# It stands where the links go. No name can imitate it, since every "<" in a name is escaped.
_VIDEOS = "<videos>"


def check_report_path(path: str | PathLike[str]) -> Path:
    """Check that a report may be saved at this path, so that a command fails before it searches."""
    return check_file(path, _REPORT)


@dataclass(frozen=True)
class Report:
    """A finished page. A notebook shows it in place."""

    _text: str = field(repr=False)
    _videos: tuple[str | None, ...] = field(default=(), repr=False)  # each track's, absolute

    @property
    def html(self) -> str:
        """The page, with links to videos that hold if it lies in the working folder."""
        return self._in_folder(".")

    def save(self, path: str | PathLike[str]) -> None:
        """An earlier report is replaced. Any other file of that name raises FileExistsError."""
        write_text(path, _REPORT, self._in_folder(Path(path).parent))

    def _in_folder(self, folder: str | Path) -> str:
        links = [video and _link(video, folder) for video in self._videos]
        return self._text.replace(_VIDEOS, json.dumps(links), 1)

    def _repr_html_(self) -> str:
        return (
            '<iframe title="poseseek report" sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:760px;border:0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


def _asset(name: str) -> str:
    return files("poseseek.viz").joinpath("assets").joinpath(name).read_text(encoding="utf-8")


def page(
    kind: Literal["report", "view"], title: str, facts: list[str], content: Content, own: Values
) -> Report:
    """`own` holds the values that only this kind of page has."""
    # Escaping "<" keeps a name that holds "</script>" from ending the data's element.
    data = json.dumps(content.values() | own, separators=(",", ":")).replace("<", "\\u003c")
    scripts = f"{_SHARED_SCRIPTS} {_OWN_SCRIPTS[kind]}".split()
    text = Template(_asset("page.html")).substitute(
        kind=kind,
        # The browser keeps marks under this key, so only a page of the same content shares them.
        key=hashlib.sha256(data.encode()).hexdigest()[:32],
        title=html.escape(readable(title, 400)),
        summary=html.escape(" · ".join(map(readable, facts))),
        style=_asset("page.css"),
        body=Template(_asset(f"{kind}.html")).substitute(player=_asset("player.html")),
        script="".join(_asset(f"{name}.js") for name in scripts),
        data=data,
        videos=_VIDEOS,
    )
    return Report(text, tuple(os.path.abspath(v) if v else None for v in content.videos))


def _link(video: str | Path, folder: str | Path) -> str:
    relative = relative_path(video, folder)
    return quote(os.fsencode(relative)) if relative else Path(os.path.abspath(video)).as_uri()
