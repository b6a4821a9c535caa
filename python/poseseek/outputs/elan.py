"""Matches in the ELAN Annotation Format, version 3.0."""

import os
import re
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from poseseek.outputs.clips import video_of
from poseseek.retrieval.results import Match, by_track, track_name

# ELAN writes a file afresh when it saves, so one that still has this comment holds nobody's work.
_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!-- Matches found by poseseek -->\n'
OPENING = re.escape(_PROLOGUE).encode()
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_MIME_TYPES = {
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mov": "video/quicktime",
    ".mpg": "video/mpeg",
    ".mpeg": "video/mpeg",
}
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _legal(text: str) -> str:
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)


def _link(header: Element, video: Path, folder: Path) -> None:
    video = video.resolve()
    media = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=video.as_uri())
    media.set("MIME_TYPE", _MIME_TYPES.get(video.suffix.lower(), "video/*"))
    if video.anchor == folder.anchor:
        relative = Path(os.path.relpath(video, folder)).as_posix()
        media.set("RELATIVE_MEDIA_URL", _legal(f"./{relative}"))


def _tiers(matches: Sequence[Match]) -> dict[str, list[tuple[int, Match]]]:
    """Each track's (rank, match) pairs in order of time. Those of one tier must not overlap."""
    tiers: dict[str, list[tuple[int, Match]]] = {}
    for places in sorted(by_track(matches), key=lambda places: matches[places[0]].position):
        ranked = sorted(((at + 1, matches[at]) for at in places), key=lambda pair: pair[1].start)
        name = _legal(track_name(ranked[0][1].recording, ranked[0][1].person))
        while name in tiers:
            name += f" ({len(tiers) + 1})"
        tiers[name] = ranked
    return tiers


def eaf_text(matches: Sequence[Match], folder: Path) -> str:
    """A tier for each recording and person. `folder` is where the file will lie."""
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    # A file has one timeline, on which the videos of several recordings would play at once.
    files = {(match.recording, match.source) for match in matches}
    if len(files) == 1 and (video := video_of(matches[0])):
        _link(header, video, folder)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(matches))
    order = SubElement(root, "TIME_ORDER")
    slots: list[tuple[int, Element, str]] = []
    for name, ranked in _tiers(matches).items():
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="match", TIER_ID=name)
        for rank, match in ranked:
            span = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION")
            span.set("ANNOTATION_ID", f"a{rank}")
            SubElement(span, "ANNOTATION_VALUE").text = (
                f"match {rank}: distance {match.distance:.4f}, speed {match.speed:.2f}"
                + ", mirrored" * match.mirrored
                + f", probability {match.probability:.2f}" * (match.probability < 1)
            )
            start = round(1000 * match.start_time)
            stop = max(round(1000 * match.stop_time), start + 1)
            slots += [(start, span, "TIME_SLOT_REF1"), (stop, span, "TIME_SLOT_REF2")]
    for number, (time, span, end) in enumerate(sorted(slots, key=lambda slot: slot[0]), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
        span.set(end, f"ts{number}")
    kind = SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="match")
    kind.attrib |= {"TIME_ALIGNABLE": "true", "GRAPHIC_REFERENCES": "false"}
    indent(root)
    return _PROLOGUE + tostring(root, encoding="unicode") + "\n"
