"""`poseseek info`."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument

import poseseek
from poseseek import runtime
from poseseek.cli import inputs
from poseseek.cli.rows import print_json
from poseseek.cli.terminal import plain, print_table
from poseseek.io import Description, describe, find_recordings
from poseseek.pose import PRESETS, PoseSequence
from poseseek.pose.anatomy.words import run_together

_FRAMES_AT_ONCE = 1 << 16


def _presence(person: PoseSequence) -> dict[str, Any]:
    """The frames in which a person is seen, and the share of points that are missing in those."""
    frames = points = 0
    for start in range(0, len(person), _FRAMES_AT_ONCE):
        found = np.isfinite(person.joints[start : start + _FRAMES_AT_ONCE]).all(axis=2).sum(axis=1)
        frames, points = frames + int(np.count_nonzero(found)), points + int(found.sum())
    missing = 1 - points / max(frames * len(person.skeleton.joints), 1)
    return {"person": person.person, "frames_seen": frames, "points_missing": missing}


def _facts(found: Description) -> dict[str, Any]:
    first = found.people[0]
    joints, anatomy = first.skeleton.joints, first.skeleton.anatomy
    return {
        "recording": first.name,
        "format": found.format,
        "frames": len(first),
        "fps": first.fps,
        "seconds": first.duration,
        "dimensions": first.dimensions,
        "up": first.up,
        "skeleton": first.skeleton.name,
        "kind": first.skeleton.kind,
        "joints": joints,
        "labels": first.skeleton.labels,
        "standard_names": anatomy.names,
        "parts": {part: [joints[at] for at in places] for part, places in anatomy.parts.items()},
        "hands": [
            {"side": hand.side or None, "joints": len(set(hand.joints.values()))}
            for hand in anatomy.hands
        ],
        "bones": [(joints[start], joints[end]) for start, end in first.skeleton.bones],
        "people": [_presence(person) for person in found.people],
        "notes": found.notes,
    }


def _print_facts(facts: dict[str, Any]) -> None:
    joints = facts["joints"]
    tied = {joint for bone in facts["bones"] for joint in bone}
    loose = [joint for joint in joints if joint not in tied]
    spellings = zip(facts["standard_names"], facts["labels"], strict=True)
    hands = (f"{hand['side'] or 'one'} ({hand['joints']} joints)" for hand in facts["hands"])
    lines = {
        "format": facts["format"],
        "frames": f"{facts['frames']} at {facts['fps']:g} fps ({facts['seconds']:.2f} s)",
        "skeleton": f"{facts['skeleton'] or 'derived from the file'}, {len(joints)} joints, "
        f"{len(facts['bones'])} bones, {facts['dimensions']}D",
        "kind": facts["kind"],
        "up": facts["up"],
        "joints": ", ".join(joint for joint in joints if joint in tied),
        "understood": ", ".join(
            f"{label} as {name}"
            for (name, label), joint in zip(spellings, joints, strict=True)
            if joint in tied and run_together(name) != run_together(label)
        ),
        "parts": ", ".join(facts["parts"]),
        "hands": ", ".join(hands),
        "in no bone": ", ".join(loose[:20]) + (f" and {len(loose) - 20} more" * (len(loose) > 20)),
        "note": "; ".join(facts["notes"]),
    }
    print(plain(facts["recording"]))
    for label, text in lines.items():
        if text:
            print(f"  {label}: {plain(text)}")
    print_table(
        ["person", "frames seen", "points missing"],
        [
            (one["person"] or "only one", one["frames_seen"], f"{one['points_missing']:.1%}")
            for one in facts["people"]
        ],
        text=["person"],
    )


def _print_installation(as_json: bool) -> None:
    isa, isas, threads = runtime.active_isa(), runtime.available_isas(), runtime.default_threads()
    if as_json:
        print(json.dumps({"version": poseseek.__version__, "isa": isa, "threads": threads}))
        return
    print(f"poseseek {poseseek.__version__}")
    print(f"instruction set: {isa} (of {', '.join(isas)})")
    print(f"threads: {threads}")
    print(f"skeletons: {', '.join(PRESETS)}")


@inputs.with_reader
def info(
    recordings: Annotated[list[Path] | None, Argument(help="Files and folders.")] = None,
    *,
    reader: inputs.Reader,
    as_json: inputs.AsJson = False,
) -> None:
    """Show what is understood of recordings, or without any, the version and instruction set."""
    if not recordings:
        _print_installation(as_json)
        return
    described: list[dict[str, Any]] = []
    for path in find_recordings(recordings):
        facts = None
        with inputs.skipped_unless(path in recordings):
            described.append(facts := _facts(reader.read(describe, path)))
        if facts and not as_json:
            print(end="\n" * (len(described) > 1))
            _print_facts(facts)
    if not described:
        raise ValueError(f"found no readable recording in {', '.join(map(str, recordings))}")
    if as_json:
        print_json(described)
