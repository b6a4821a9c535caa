"""`poseseek demo`."""

import time

from poseseek import retrieval, synthetic
from poseseek.cli import outputs
from poseseek.cli.terminal import print_table

_WAVE_SPEEDS = (0.6, 1.0, 1.7)


def demo(report: outputs.Report = None) -> None:
    """Find a gesture at other speeds in a synthetic recording. Needs no data."""
    wanted = outputs.Outputs(report)
    example = synthetic.perform([("wave", 1.0)], seed=1)
    query = example.clip(example.gestures[0])
    others = [(gesture, 1.0) for gesture in synthetic.GESTURES if gesture != "wave"]
    script = [step for speed in _WAVE_SPEEDS for step in (*others * 4, ("wave", speed))]
    performance = synthetic.perform(script, seed=2)
    [recording] = performance.recordings.values()

    began = time.perf_counter()
    matches = retrieval.search(query, recording, k=len(_WAVE_SPEEDS) + 2)
    elapsed = time.perf_counter() - began

    print("All data here is synthetic: two generated performers, of other build and heading.")
    print(
        f"One waves for {query.duration:.0f} s. The other makes {len(script)} gestures in "
        f"{recording.duration / 60:.1f} minutes, with waves at speeds "
        f"{', '.join(map(str, _WAVE_SPEEDS))}.\n"
    )
    rows = []
    for match in matches:
        middle = (match.start + match.stop) // 2
        made = [
            f"{gesture.label} at speed {speed}"
            for gesture, (_, speed) in zip(performance.gestures, script, strict=True)
            if gesture.start <= middle < gesture.stop
        ]
        seconds = f"{match.start_time:.2f}:{match.stop_time:.2f}"
        rows.append([seconds, f"{match.distance:.4f}", f"{match.speed:.2f}", *(made or ["rest"])])
    print_table(["seconds", "distance", "speed", "performed there"], rows, text=["performed there"])
    print(f"\nSearched {len(recording):,} frames in {1000 * elapsed:.1f} ms.")
    wanted.write(matches, title="A wave, found in synthetic data")
