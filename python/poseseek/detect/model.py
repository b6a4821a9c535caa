"""All that a detector has learnt, for the C++ core and for its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from poseseek import _checks
from poseseek._core import detect as _native
from poseseek.description import Description, header
from poseseek.detect.bouts import ClassFacts
from poseseek.detect.inputs import Floats, Inputs
from poseseek.detect.network import Layer, Network
from poseseek.detect.skeletons import places_in
from poseseek.model_file import Arrays, stored
from poseseek.pose import PoseSequence, Setup


class Calibration(NamedTuple):
    """From an event's evidence to its probability; cpp/core/detect/model.hpp has the formula."""

    bias: float
    odds_weight: float
    shortfall_weight: float
    distance_weight: float
    usual_distance: float


class Found(NamedTuple):
    """An event as the C++ core gives it, with the evidence for its probability."""

    label: int
    start: int
    stop: int
    probability: float
    log_odds: float
    shortfall: float
    distance: float


@dataclass(frozen=True, eq=False)
class Model:
    """The networks' sums add up to the log-odds. `wait` is in steps, as are the delays."""

    inputs: Inputs
    delays: tuple[int, ...]
    networks: list[Network]
    classes: list[ClassFacts]
    calibration: Calibration
    wait: int

    @cached_property
    def native(self) -> _native.Model:
        return _native.Model(self._for_any_setup())

    def _for_any_setup(self) -> Description:
        def layer(weights: Floats, biases: Floats, dilation: int = 1) -> Description:
            inputs = weights.shape[1]
            return {"weights": weights, "biases": biases, "inputs": inputs, "dilation": dilation}

        def network(entry: Layer, *later: Layer) -> Description:
            split = (np.split(each, len(self.delays), -1) for each in later[-1][:2])
            return {
                "entry": layer(*entry),
                "layers": [layer(*each) for each in later[:-1]],
                "heads": [layer(*each) for each in zip(*split, strict=True)],
            }

        return {
            "inputs": self.inputs.description(),
            "delays": self.delays,
            "networks": [network(*each) for each in self.networks],
            "classes": [each._asdict() for each in self.classes],
            "calibration": self.calibration._asdict(),
            "wait": self.wait,
        }

    def description(self, labels: Sequence[object], setup: Setup, least: float) -> Description:
        """For frames of one setup, in which an event needs this probability."""
        places = places_in(setup, self.inputs.skeleton, self.inputs.dimensions) or ()
        descriptor, frames_per_step = self.inputs.source(setup.up, setup.fps)
        return header("detector", setup, labels) | {
            "learnt": self._for_any_setup(),
            "places": [-1 if place is None else place for place in places],
            "descriptor": descriptor,
            "frames_per_step": frames_per_step,
            "memory": self.memory,
            "least_probability": least,
        }

    @property
    def memory(self) -> float:
        """For how many seconds a frame can affect what is reported."""
        reach = max(
            sum((len(each.weights) - 1) * each.dilation for each in network)
            for network in self.networks
        )
        return 1 + (reach + self.delays[-1] + 2 * _native.LONGEST_GAP) / self.inputs.rate

    def probabilities(self, recording: PoseSequence) -> Floats:
        """`(frames, classes)`, for a recording on the model's skeleton."""
        source = self.inputs.source(recording.up, recording.fps)
        try:
            return self.native.probabilities(source, recording.joints)
        except OverflowError:
            raise _checks.overflow_error(recording.joints, "the recording") from None

    def detect(
        self, recordings: list[PoseSequence], least: float, threads: int
    ) -> list[list[Found]]:
        given = [(self.inputs.source(each.up, each.fps), each.joints) for each in recordings]
        try:
            found = self.native.detect(given, least, threads)
        except OverflowError:
            worst = max(recordings, key=lambda each: np.nanmax(np.abs(each.joints), initial=0))
            raise _checks.overflow_error(worst.joints, f"recording {worst.name!r}") from None
        return [list(map(Found._make, own)) for own in found]

    def to_stored(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "inputs": self.inputs.header(),
            "delays": self.delays,
            "dilations": [[layer.dilation for layer in network] for network in self.networks],
            "facts": [each[:4] for each in self.classes],
            "calibration": self.calibration,
            "wait": self.wait,
        }
        arrays = {"centres": self.inputs.centres, "scales": self.inputs.scales}
        for number, network in enumerate(self.networks):
            for place, (weights, biases, _) in enumerate(network):
                arrays[f"network{number}/weights{place}"] = weights
                arrays[f"network{number}/biases{place}"] = biases
        for number, each in enumerate(self.classes):
            arrays[f"class{number}/sketches"] = each.sketches
            arrays[f"class{number}/weights"] = each.weights
        return header, arrays

    @staticmethod
    def from_stored(header: Mapping[str, Any], arrays: Arrays) -> "Model":
        """The C++ core checks that the parts fit one another."""

        def array(name: str, axes: int) -> Floats:
            return stored(arrays, name, *[None] * axes).astype(np.float32)

        networks = [
            [
                Layer(
                    array(f"network{number}/weights{place}", 3),
                    array(f"network{number}/biases{place}", 1),
                    dilation,
                )
                for place, dilation in enumerate(dilations)
            ]
            for number, dilations in enumerate(header["dilations"])
        ]
        classes = [
            ClassFacts._make([*own, array(f"class{n}/sketches", 3), array(f"class{n}/weights", 2)])
            for n, own in enumerate(header["facts"])
        ]
        inputs = Inputs.from_header(header["inputs"], array("centres", 1), array("scales", 1))
        if not (len(inputs.centres) and np.isfinite(header["calibration"]).all()):
            raise ValueError("its centres and its calibration must be finite numbers")
        calibration = Calibration(*header["calibration"])
        return Model(
            inputs, tuple(header["delays"]), networks, classes, calibration, header["wait"]
        )
