"""Follow several people live as they come and go, each with a stream from one Detector.

    python examples/follow_people.py

The data is synthetic. With a camera, a tracker gives the frames, and an ID for each person.
"""

from collections.abc import Iterable, Iterator

import numpy as np

import poseseek as ps
from poseseek import synthetic

# The time in seconds, and the joints of everyone who is seen, by their ID.
Frame = tuple[float, dict[str, np.ndarray]]

GONE_AFTER_SECONDS = 1.0  # a person who is hidden for less than this keeps their stream


def follow(detector: ps.Detector, frames: Iterable[Frame]) -> None:
    # The streams share the detector's weights, and each holds only one person's recent past.
    streams, last_seen = {}, {}

    def announce(person: str, gestures: list[ps.Detection]) -> None:
        for each in gestures:
            print(f"{person}: {each.label} from {each.start_time:.1f} to {each.stop_time:.1f} s")

    def part_with(person: str) -> None:
        # Flushing reports a gesture that was still undecided. Dropping the stream frees its memory.
        announce(person, streams.pop(person).flush())
        print(f"{person}: left at {last_seen.pop(person):.1f} s")

    for time, people in frames:
        for person in people:
            if person not in streams:
                print(f"{person}: came at {time:.1f} s")
                streams[person] = detector.stream()
            last_seen[person] = time
        for person, stream in list(streams.items()):
            if time - last_seen[person] > GONE_AFTER_SECONDS:
                part_with(person)
            else:
                # None says that the person is hidden. The time puts all streams on one clock.
                announce(person, stream.push(people.get(person), time=time))
    for person in list(streams):
        part_with(person)


def synthetic_camera() -> Iterator[Frame]:
    """Ann and Ben overlap, Cy comes after Ann has left, and Ann comes back."""
    fps = 30
    visits = [
        ("Ann", 0, ["wave", "kick"]),
        ("Ben", 3, ["kick", "bow", "wave"]),  # bows were not taught, so they are not reported
        ("Cy", 14, ["clap"]),
        ("Ann", 16, ["clap"]),
    ]
    seen = [{} for _ in range(25 * fps)]
    for seed, (person, second, gestures) in enumerate(visits, 10):
        take = synthetic.perform([(label, 1) for label in gestures], fps=fps, seed=seed)
        for frame, joints in enumerate(take.recordings["synthetic"].joints):
            if not 15 <= frame < 24:  # the tracker loses everyone once, for 0.3 s
                seen[second * fps + frame][person] = joints
    return ((frame / fps, people) for frame, people in enumerate(seen))


if __name__ == "__main__":
    print("Synthetic data: three performers teach waving, kicking and clapping.")
    lesson = [("wave", 1), ("kick", 1), ("bow", 1), ("clap", 1)] * 2
    takes = [synthetic.perform(lesson, seed=seed, name=f"lesson {seed}") for seed in range(3)]
    recordings = {name: each for take in takes for name, each in take.recordings.items()}
    marks = [each for take in takes for each in take.gestures if each.label != "bow"]
    follow(ps.Detector().fit(recordings, marks), synthetic_camera())
