"""Find every repetition of a movement in a folder of motion capture.

    python examples/find_repetitions.py mocap/ take1.bvh 4 6.5

The query is a file, and the seconds at which the movement starts and stops in it. Without
arguments, this searches a temporary folder of synthetic takes for a squat.
"""

import sys
import tempfile
from pathlib import Path

import poseseek as ps
from poseseek import synthetic


def find(folder: str, query_file: str, start: float, stop: float) -> None:
    take = ps.load(query_file)
    query = take[round(start * take.fps) : round(stop * take.fps)]
    recordings = [each for path in ps.io.find_recordings(folder) for each in ps.load_all(path)]
    matches = ps.search(query, recordings, k=None, max_distance="auto")
    for match in sorted(matches, key=lambda match: (match.position, match.start)):
        print(
            f"{Path(match.recording).name}  {match.start_time:5.1f} to {match.stop_time:5.1f} s"
            f"  speed {match.speed:.1f}  distance {match.distance:.2f}"
        )
    print(f"{len(matches)} repetitions in {len(recordings)} recordings")


def find_in_synthetic_takes() -> None:
    print("Synthetic data: 3 takes with 2 squats each.")
    script = [("squat", 1), ("wave", 1), ("bow", 1), ("squat", 1.4), ("kick", 1)]
    takes = [synthetic.perform(script, seed=seed) for seed in range(3)]
    with tempfile.TemporaryDirectory() as folder:
        for number, take in enumerate(takes):
            ps.save(f"{folder}/take{number}.npz", take.recordings["synthetic"])
        squat = takes[0].gestures[0]
        find(folder, f"{folder}/take0.npz", squat.start / 30, squat.stop / 30)


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            find_in_synthetic_takes()
        case [folder, query_file, start, stop]:
            find(folder, query_file, float(start), float(stop))
        case _:
            sys.exit(__doc__)
