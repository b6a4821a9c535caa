"""A Spotter in the model file: its examples as arrays, and its constructor's keywords as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.model_file import damaged, read_model, write_model
from poseseek.pose import PoseSequence, Skeleton

_VERSION = 1


def _plain(label: object) -> object:
    """Labels often come from a NumPy array."""
    return label.item() if isinstance(label, np.generic) else label


def write(
    path: Path,
    templates: Mapping[str, Sequence[PoseSequence]],
    counter_examples: Sequence[PoseSequence],
    keywords: Mapping[str, Any],
) -> None:
    """`keywords` has the stream's Skeleton, thresholds by label, and values that JSON can hold."""
    skeletons = {keywords["skeleton"]: 0}
    arrays: dict[str, NDArray[Any]] = {}

    def entries(examples: Sequence[PoseSequence]) -> Iterator[dict[str, Any]]:
        for example in examples:
            arrays[key := f"example{len(arrays)}"] = example.joints
            number = skeletons.setdefault(example.skeleton, len(skeletons))
            yield {"joints": key, "skeleton": number, "fps": example.fps, "up": example.up}

    limits = [[_plain(label), own] for label, own in keywords["max_distance"].items()]
    header = {
        "estimator": "Spotter",
        "spotter_version": _VERSION,
        "parameters": {**keywords, "skeleton": 0, "max_distance": limits},
        "templates": [[_plain(label), list(entries(own))] for label, own in templates.items()],
        "counter_examples": list(entries(counter_examples)),
    }
    write_model(path, header | {"skeletons": [each.arguments() for each in skeletons]}, arrays)


def read(path: Path) -> dict[str, Any]:
    """The constructor's arguments, by name."""
    header, arrays = read_model(path)
    if (name := header.get("estimator")) != "Spotter":
        raise ValueError(f"{path} holds a {name}, expected a Spotter")
    if (version := header.get("spotter_version")) != _VERSION:
        raise ValueError(
            f"{path} holds a Spotter of version {version}, and this poseseek reads version "
            f"{_VERSION}: upgrade poseseek"
        )
    try:
        skeletons = [Skeleton(**each) for each in header["skeletons"]]

        def examples(entries: Sequence[Mapping[str, Any]]) -> list[PoseSequence]:
            # Lost joints were already made NaN, so any zeros that are left are real.
            return [
                PoseSequence(
                    arrays[each["joints"]],
                    skeletons[each["skeleton"]],
                    fps=each["fps"],
                    up=each["up"],
                    keep_zeros=True,
                )
                for each in entries
            ]

        arguments = {**header["parameters"], "skeleton": skeletons[0]}
        arguments["max_distance"] = dict(arguments["max_distance"])
        arguments["templates"] = {label: examples(own) for label, own in header["templates"]}
        return arguments | {"counter_examples": examples(header["counter_examples"])}
    except (LookupError, TypeError, ValueError) as error:
        raise damaged(path, error) from error
