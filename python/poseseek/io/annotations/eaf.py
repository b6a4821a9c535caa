"""ELAN documents: parsing one, starting one, and adding tiers to either."""

import os
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring
from xml.parsers import expat

from poseseek.io.annotations.marks import NotLabelsError, Source
from poseseek.io.lanes import in_lanes
from poseseek.io.text import number_in

# The linguistic types of the tiers that we write, whose values are always labels. In a file of
# several recordings, a tier's participant is its recording.
LABELS_TYPE = "poseseek labels"
RECORDINGS_TYPE = "poseseek labels by recording"
# A search's matches. Each tier is named after a recording.
MATCHES_TYPE = "match"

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
_MOST_DEPTH = 32
# The schema's order of a document's first parts.
_ORDER = ["LICENSE", "HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE"]


class Span(NamedTuple):
    """An annotation, with its times in seconds."""

    start: float
    stop: float
    value: str


class Tier(NamedTuple):
    name: str
    spans: Sequence[Span]
    participant: str | None = None


def parse(data: bytes) -> Element:
    """The document's root. A DOCTYPE is refused, since only that can define entities."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    open_tags: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if not open_tags and tag != "ANNOTATION_DOCUMENT":
            raise NotLabelsError(f"expected an ELAN document, got the XML element {tag[:40]!r}")
        open_tags.append(tag)
        if len(open_tags) > _MOST_DEPTH:
            raise ValueError(f"expected elements at most {_MOST_DEPTH} deep")
        builder.start(tag, attributes)

    def refuse(*_: object) -> None:
        raise NotLabelsError("expected an ELAN document, which has no DOCTYPE or entities")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(open_tags.pop())
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"the XML is damaged: {error}") from None
    return builder.close()


def media_of(root: Element) -> tuple[Source, ...]:
    """The linked media, the master first. The timeline begins TIME_ORIGIN ms into each."""
    return tuple(
        Source(
            unquote(media.get("MEDIA_URL") or media.get("RELATIVE_MEDIA_URL", "")),
            (number_in(media.get("TIME_ORIGIN", "")) or 0.0) / 1000,
        )
        for media in root.iterfind("HEADER/MEDIA_DESCRIPTOR")
    )


def _xml_safe(text: str) -> str:
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)


def _link_relatively(media: Element, video: Path, folder: Path) -> None:
    if video.anchor == folder.anchor:
        relative = Path(os.path.relpath(video, folder)).as_posix()
        media.set("RELATIVE_MEDIA_URL", _xml_safe(f"./{relative}"))


def new_document(video: Path | None, folder: Path) -> Element:
    """A document without tiers. `folder` is where the file will lie."""
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if video:
        video = video.resolve()
        media = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=video.as_uri())
        media.set("MIME_TYPE", _MIME_TYPES.get(video.suffix.lower(), "video/*"))
        _link_relatively(media, video, folder)
    return root


def move_links(root: Element, old_folder: Path, folder: Path) -> None:
    """Keep the relative links to the media right in a copy that lies in another folder."""
    for media in root.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        if (relative := media.get("RELATIVE_MEDIA_URL")) and old_folder != folder:
            _link_relatively(media, Path(os.path.normpath(old_folder / relative)), folder)


def _new_part(root: Element, tag: str) -> Element:
    """A new part of the document, after the others of its kind."""
    earlier = _ORDER[: _ORDER.index(tag) + 1]
    place = max((at + 1 for at, child in enumerate(root) if child.tag in earlier), default=0)
    root.insert(place, element := Element(tag))
    return element


def _part(root: Element, tag: str) -> Element:
    return found if (found := root.find(tag)) is not None else _new_part(root, tag)


def _highest(texts: Iterable[str | None]) -> int:
    numbers = (re.search(r"\d{1,18}$", text or "") for text in texts)
    return max((int(number[0]) for number in numbers if number), default=0)


def add_tiers(root: Element, tiers: Iterable[Tier], kind: str) -> None:
    """Add independent tiers of a linguistic type. A name that is taken gets a number."""
    header, order = _part(root, "HEADER"), _part(root, "TIME_ORDER")
    if (last_id := header.find("PROPERTY[@NAME='lastUsedAnnotationId']")) is None:
        last_id = SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId")
    number = _highest([last_id.text, *(each.get("ANNOTATION_ID") for each in root.iter())])
    taken = {tier.get("TIER_ID") for tier in root.iterfind("TIER")}
    ends: list[tuple[int, Element, str]] = []
    for tier in tiers:
        # The annotations of one tier must not overlap.
        for lane in in_lanes(sorted(tier.spans), lambda span: (span.start, span.stop)) or [[]]:
            name = _xml_safe(tier.name)
            while name in taken:
                name += f" ({len(taken) + 1})"
            taken.add(name)
            element = _new_part(root, "TIER")
            element.attrib = {"LINGUISTIC_TYPE_REF": kind, "TIER_ID": name}
            if tier.participant is not None:
                element.set("PARTICIPANT", _xml_safe(tier.participant))
            for span in lane:
                number += 1
                aligned = SubElement(SubElement(element, "ANNOTATION"), "ALIGNABLE_ANNOTATION")
                aligned.set("ANNOTATION_ID", f"a{number}")
                SubElement(aligned, "ANNOTATION_VALUE").text = _xml_safe(span.value)
                start = round(1000 * span.start)
                stop = max(round(1000 * span.stop), start + 1)
                ends += [(start, aligned, "TIME_SLOT_REF1"), (stop, aligned, "TIME_SLOT_REF2")]
    last_id.text = str(number)
    _add_slots(order, ends)
    if all(each.get("LINGUISTIC_TYPE_ID") != kind for each in root.iterfind("LINGUISTIC_TYPE")):
        _new_part(root, "LINGUISTIC_TYPE").attrib = {
            "LINGUISTIC_TYPE_ID": kind,
            "TIME_ALIGNABLE": "true",
            "GRAPHIC_REFERENCES": "false",
        }


def _add_slots(order: Element, ends: list[tuple[int, Element, str]]) -> None:
    """Put a slot for each end among the existing ones, whose order places those without a time."""
    slots, reached = [], 0.0
    for slot in order:
        reached = max(reached, number_in(slot.get("TIME_VALUE", "")) or 0.0)
        slots.append((reached, slot))
    first = _highest(slot.get("TIME_SLOT_ID") for slot in order) + 1
    for number, (time, aligned, end) in enumerate(sorted(ends, key=lambda end: end[0]), first):
        aligned.set(end, f"ts{number}")
        slots.append((time, Element("TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))))
    order[:] = [slot for _, slot in sorted(slots, key=lambda slot: slot[0])]


def prologue(content: str) -> str:
    """ELAN writes a file afresh when it saves, so one that still has this holds nobody's work."""
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- {content} by poseseek -->\n'


def document_text(root: Element, content: str) -> str:
    indent(root)
    return prologue(content) + tostring(root, encoding="unicode") + "\n"
