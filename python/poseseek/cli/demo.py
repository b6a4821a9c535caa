"""`poseseek demo`."""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from poseseek import retrieval, synthetic
from poseseek.cli import outputs
from poseseek.cli.terminal import complain, print_table
from poseseek.files import check_folder
from poseseek.io import save

_WAVE_SPEEDS = (0.6, 1.0, 1.7)
# The tutorial searches and trains on the first three, and detects in the last.
_PRACTICE_FILES = ("takes/ann.npz", "takes/bo.npz", "takes/cy.npz", "new/di.npz")


def _save_practice(folder: Path) -> None:
    """Each performer makes every gesture three times, in an order and at speeds of their own."""
    for seed, name in enumerate(_PRACTICE_FILES, 1):
        rng = np.random.default_rng(seed)
        gestures = [str(each) for _ in range(3) for each in rng.permutation(synthetic.GESTURES)]
        script = [(gesture, rng.uniform(0.7, 1.4)) for gesture in gestures]
        [recording] = synthetic.perform(script, seed=seed).recordings.values()
        path = folder / name
        check_folder(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path, recording)
        complain("wrote", path)


def demo(
    report: outputs.Report = None,
    folder: Annotated[
        Path | None, Option("--save", help="Only write the tutorial's recordings into this folder.")
    ] = None,
) -> None:
    """Find a gesture at other speeds in a synthetic recording. Needs no data."""
    if folder is not None:
        if report:
            raise ValueError("give either --save or --report, got both")
        return _save_practice(folder)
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
