"""Writes a model and a synthetic stream for watch.c, into the current folder."""

import numpy as np

import poseseek as ps

shown = ps.synthetic.perform([("wave", 1), ("kick", 1)], seed=1)
ps.Spotter({each.label: shown.clip(each) for each in shown.gestures}).export("gestures.psx")

live = ps.synthetic.perform([("kick", 1), ("bow", 1), ("wave", 1.5)], seed=2)
[recording] = live.recordings.values()
times = np.arange(len(recording)) / recording.fps
np.savetxt("frames.txt", np.column_stack([times, recording.joints.reshape(len(times), -1)]))
