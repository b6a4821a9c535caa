"""Learn gestures from five examples each, and spot them in a live stream.

    python examples/spot_live.py clips/ stream.npz

The folder holds clips/<gesture>/<example>, and the file is played frame by frame as if it came from
a tracker. Without arguments, both are synthetic.
"""

import sys
from collections import defaultdict, deque

import numpy as np

import poseseek as ps
from poseseek import synthetic
from poseseek.io import datasets


def spot(examples: datasets.LabelledClips, stream: ps.PoseSequence) -> None:
    # The spotter finds when a gesture happens. The classifier, which has learnt what tells the
    # classes apart, gives a second opinion on which one it was.
    templates = defaultdict(list)
    for clip, label in zip(examples.clips, examples.labels.tolist(), strict=True):
        templates[label].append(clip)
    spotter = ps.Spotter(templates, skeleton=stream.skeleton, fps=stream.fps, up=stream.up)
    model = ps.GestureClassifier().fit(examples.clips, examples.labels)
    recent = deque(maxlen=round(60 * stream.fps))

    def announce(event: ps.Event) -> None:
        frames = np.array(recent)[event.start - event.reported :][: event.stop - event.start]
        [label] = model.predict([stream.replace(joints=frames)])
        print(f"{event.start_time:5.1f} to {event.stop_time:5.1f} s  {event.label}  ({label})")

    # With a camera, poseseek.io.LiveLandmarks makes such frames of MediaPipe's results.
    # These frames come at the Spotter's rate. Any others need push(frame, time=seconds).
    for frame in stream.joints:  # (joints, 2 or 3), with NaN for what the tracker did not see
        recent.append(frame)
        for event in spotter.push(frame):
            announce(event)
    for event in spotter.flush():
        announce(event)


def spot_in_synthetic_stream() -> None:
    print("Synthetic data: five performers teach, and a sixth kicks, waves, claps and waves.")
    lesson = [("wave", 1), ("kick", 1), ("clap", 1)]
    takes = [synthetic.perform(lesson, seed=seed) for seed in range(5)]
    clips = [take.clip(gesture) for take in takes for gesture in take.gestures]
    labels = np.array([gesture.label for take in takes for gesture in take.gestures])
    live = synthetic.perform([("kick", 1.2), ("wave", 0.8), ("clap", 1), ("wave", 1.3)], seed=5)
    spot(datasets.LabelledClips(clips, labels), live.recordings["synthetic"])


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            spot_in_synthetic_stream()
        case [folder, stream_file]:
            spot(datasets.load_class_folders(folder), ps.load(stream_file))
        case _:
            sys.exit(__doc__)
