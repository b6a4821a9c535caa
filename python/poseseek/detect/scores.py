"""What `score` and `evaluate` give."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Counts:
    """Events or frames. A share of nothing is 0."""

    hits: int = 0
    false_alarms: int = 0
    misses: int = 0

    @property
    def precision(self) -> float:
        return self.hits / max(self.hits + self.false_alarms, 1)

    @property
    def recall(self) -> float:
        return self.hits / max(self.hits + self.misses, 1)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(2 * self.hits + self.false_alarms + self.misses, 1)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.hits + other.hits,
            self.false_alarms + other.false_alarms,
            self.misses + other.misses,
        )


@dataclass(frozen=True, repr=False)
class Score:
    """What `score` gives. Adding the scores of different recordings pools them.

    Attributes:
        events, frames: each has `precision`, `recall`, `f1`, `hits`, `false_alarms` and `misses`.
            The score's own `precision`, `recall` and `f1` are those of the events.
        minutes: how long the scored frames last; NaN if nothing gave their rate.
        by_label: a Score for each label.
    """

    events: Counts = Counts()
    frames: Counts = Counts()
    minutes: float = 0.0
    by_label: Mapping[str, "Score"] = field(default_factory=dict)

    @property
    def precision(self) -> float:
        return self.events.precision

    @property
    def recall(self) -> float:
        return self.events.recall

    @property
    def f1(self) -> float:
        return self.events.f1

    @property
    def false_alarms_per_minute(self) -> float:
        return self.events.false_alarms / self.minutes if self.events.false_alarms else 0.0

    def __add__(self, other: "Score") -> "Score":
        by_label = {
            label: self.by_label.get(label, Score(minutes=self.minutes))
            + other.by_label.get(label, Score(minutes=other.minutes))
            for label in sorted({*self.by_label, *other.by_label}, key=str)
        }
        minutes = self.minutes + other.minutes
        return Score(self.events + other.events, self.frames + other.frames, minutes, by_label)

    def as_dict(self) -> dict[str, Any]:
        """Every figure, ready for JSON. One that is unknown is None."""
        figures: dict[str, Any] = {
            name: {"precision": own.precision, "recall": own.recall, "f1": own.f1, **vars(own)}
            for name, own in (("events", self.events), ("frames", self.frames))
        }
        for name in ("false_alarms_per_minute", "minutes"):
            figures[name] = None if math.isnan(getattr(self, name)) else getattr(self, name)
        if self.by_label:
            figures["by_label"] = {label: own.as_dict() for label, own in self.by_label.items()}
        return figures

    def table(self) -> list[list[str]]:
        """A header, a row for each label and one for all of them."""
        shares = ["precision", "recall", "F1"]
        header = ["label", "marked", "found", *shares, "false/min"]
        rows = [header + [f"frame {share}" for share in shares]]
        for label, own in [*self.by_label.items(), ("all", self)]:
            events, frames, rate = own.events, own.frames, own.false_alarms_per_minute
            counts = label, events.hits + events.misses, events.hits + events.false_alarms
            rows.append(
                [
                    *map(str, counts),
                    *(f"{share:.3f}" for share in (events.precision, events.recall, events.f1)),
                    "?" if math.isnan(rate) else f"{rate:.2f}",
                    *(f"{share:.3f}" for share in (frames.precision, frames.recall, frames.f1)),
                ]
            )
        return rows

    def __repr__(self) -> str:
        rows = self.table()
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        return "\n".join(
            "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows
        )
