"""Reading the labels of an ELAN document."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from xml.etree.ElementTree import Element

from poseseek.io.annotations import eaf
from poseseek.io.annotations.marks import UNNAMED, Mark, Options, Sheet, Source, label_of
from poseseek.io.text import number_in
from poseseek.pose.naming import some_of

# What people type into an annotation whose tier already says what it is.
_TICKS = {"", "x", "1", "+", "y", "yes", "true"}


class _Tier(NamedTuple):
    name: str
    element: Element
    annotations: list[Element]

    @property
    def values(self) -> list[str]:
        return [
            " ".join(each.findtext("ANNOTATION_VALUE", "").split()) for each in self.annotations
        ]


def _parents_first(tiers: list[_Tier]) -> list[_Tier]:
    names, children = {tier.name for tier in tiers}, defaultdict(list)
    for tier in tiers:
        parent = tier.element.get("PARENT_REF")
        children[parent if parent in names else None].append(tier)
    ordered = children.pop(None, [])
    for tier in ordered:  # which grows as it is walked
        ordered += children.pop(tier.name, [])
    if children:
        raise ValueError(f"the tiers {some_of(map(str, children))} are their own ancestors")
    return ordered


def _place_unaligned(aligned: list[Element], times: dict[str, float | None]) -> None:
    """Give times to the slots inside a subdivided annotation, evenly, as ELAN draws them."""
    following = {each.get("TIME_SLOT_REF1", ""): each.get("TIME_SLOT_REF2", "") for each in aligned}
    for first in list(following):
        if (start := times[first]) is None:
            continue
        chain = [following.pop(first)] if first in following else []
        while chain and times[chain[-1]] is None and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if chain and (stop := times[chain[-1]]) is not None:
            for place, slot in enumerate(chain[:-1], 1):
                times[slot] = start + (stop - start) * place / len(chain)


def _in_sequence(parts: list[Element]) -> list[Element]:
    """The parts of a symbolic subdivision, each of which names the one before it."""
    after = {part.get("PREVIOUS_ANNOTATION"): part for part in parts}
    ordered, previous = [], None
    while previous in after:
        ordered.append(after.pop(previous))
        previous = ordered[-1].get("ANNOTATION_ID", "")
    return ordered if len(ordered) == len(parts) else parts


def _seconds(root: Element, tiers: list[_Tier]) -> dict[Element, tuple[float, float]]:
    """The start and stop of each annotation that has any, of its own or from its parent."""
    times = {
        slot.get("TIME_SLOT_ID", ""): number_in(slot.get("TIME_VALUE", ""))
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
    }
    by_id = {each.get("ANNOTATION_ID"): each for tier in tiers for each in tier.annotations}
    spans: dict[Element, tuple[float, float]] = {}
    for tier in _parents_first(tiers):
        aligned = [each for each in tier.annotations if each.tag == "ALIGNABLE_ANNOTATION"]
        ends = [[each.get(f"TIME_SLOT_REF{end}", "") for end in (1, 2)] for each in aligned]
        if missing := [slot for own in ends for slot in own if slot not in times]:
            raise ValueError(
                f"tier {tier.name!r} uses the time slot {missing[0]!r}, which it lacks"
            )
        _place_unaligned(aligned, times)
        for each, (first, last) in zip(aligned, ends, strict=True):
            if (start := times[first]) is not None and (stop := times[last]) is not None:
                spans[each] = start / 1000, stop / 1000
        by_parent = defaultdict(list)
        for each in tier.annotations:
            if each.tag == "REF_ANNOTATION" and each.get("ANNOTATION_REF") in by_id:
                by_parent[by_id[each.get("ANNOTATION_REF")]].append(each)
        for parent, parts in by_parent.items():
            if parent in spans:
                start, stop = spans[parent]
                step = (stop - start) / len(parts)
                for place, part in enumerate(_in_sequence(parts)):
                    spans[part] = start + place * step, start + (place + 1) * step
    return spans


def _chosen(tiers: list[_Tier], patterns: Sequence[str]) -> list[_Tier]:
    def fits(tier: _Tier, pattern: str) -> bool:
        return tier.name == pattern or fnmatchcase(tier.name, pattern)

    if patterns:
        return [tier for tier in tiers if any(fits(tier, pattern) for pattern in patterns)]
    # A tier without values may only give its times to those under it, or be one of references
    # that nobody has filled in.
    parents = {tier.element.get("PARENT_REF") for tier in tiers if any(tier.values)}
    return [
        tier
        for tier in tiers
        if any(tier.values)
        or (tier.name not in parents and tier.element.find("*/REF_ANNOTATION") is None)
    ]


def _labels(tier: _Tier, options: Options) -> list[str]:
    """Each annotation's label, which is empty if it has none."""
    kind, values = tier.element.get("LINGUISTIC_TYPE_REF"), tier.values
    if kind == eaf.MATCHES_TYPE and all(value.startswith("match ") for value in values):
        return [UNNAMED] * len(values)
    if options.labels_from is None and kind not in (eaf.LABELS_TYPE, eaf.RECORDINGS_TYPE):
        is_ticked = {value.lower() for value in values} <= _TICKS and len(set(values) - {""}) < 2
        is_named_by_tier = is_ticked or 2 * values.count("") > len(values)
    else:
        is_named_by_tier = options.labels_from == "tiers"
    return [tier.name] * len(values) if is_named_by_tier else values


def read(data: bytes, options: Options) -> Sheet:
    root = eaf.parse(data)
    tiers = [
        _Tier(tier.get("TIER_ID", ""), tier, tier.findall("ANNOTATION/*"))
        for tier in root.iterfind("TIER")
    ]
    spans, sheet = _seconds(root, tiers), Sheet([], in_frames=False, sources=eaf.media_of(root))
    chosen = _chosen(tiers, options.tiers)
    if options.tiers and not chosen:
        known = some_of(tier.name for tier in tiers) or "none"
        sheet.notes.append(f"it has no tier {some_of(options.tiers)}: its tiers are {known}")
        if not options.in_folder:
            raise ValueError(sheet.notes[0])
    for tier in chosen:
        kind, subject = tier.element.get("LINGUISTIC_TYPE_REF"), tier.element.get("PARTICIPANT")
        sources, labels = sheet.sources, _labels(tier, options)
        if kind == eaf.RECORDINGS_TYPE or (kind == eaf.MATCHES_TYPE and UNNAMED in labels):
            sources, subject, sheet.names_recordings = (Source(subject or tier.name),), None, True
        marks = [
            Mark(label_of(label), *spans[each], f"tier {tier.name!r}", sources, subject or None)
            for each, label in zip(tier.annotations, labels, strict=True)
            if label and each in spans
        ]
        sheet.marks += marks
        if lacking := len(labels) - len(marks):
            sheet.notes.append(
                f"{lacking} annotation(s) of tier {tier.name!r} lack a value or a time, "
                "and were left out"
            )
    sheet.marks.sort(key=lambda mark: (mark.start, mark.stop))
    return sheet
