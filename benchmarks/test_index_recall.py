"""The recall of exact=False on animals and on other hands, with one example and with two."""

import itertools
import time

import numpy as np
import pytest

import poseseek as ps
from benchmarks import collection
from benchmarks.test_index import RECALL_FRAMES, recall
from poseseek.io import datasets

QUERIES, PIECE_FRAMES = 32, 1500


def rat_sources(folder):
    paths = sorted((folder / "rats/poses").glob("*.csv"))[:6]
    first, *others = (ps.load_all(path, fps=30) for path in paths)
    return first, [rat for pair in others for rat in pair]


def mouse_sources(folder):
    mouse = ps.load(folder / "freezing/mouse.csv", fps=50)
    return [mouse[: len(mouse) // 4]], [mouse[len(mouse) // 4 :]]


def hand_sources(folder):
    train, test = datasets.load_shrec17(folder / "shrec17")
    return test.clips, train.clips


SOURCES = {"rats": rat_sources, "mouse": mouse_sources, "SHREC'17 hands": hand_sources}


def varied(sources):
    """`collection.varied` for any units, and in 2D, where it turns recordings in their plane."""
    is_flat = sources[0].joints.shape[2] == 2
    joints = np.concatenate([each.joints for each in sources])
    joints = joints[np.isfinite(joints).all((1, 2))]
    scale = float(0.3 / np.median(joints.std(1)))  # to the size of a person in metres
    pieces = []
    for source in sources:
        own = scale * (np.insert(source.joints, 1, 0, 2) if is_flat else source.joints)
        firsts = range(0, len(own) - 1, PIECE_FRAMES)
        pieces += [source.replace(joints=own[at : at + PIECE_FRAMES]) for at in firsts]
    grown = collection.varied(pieces, RECALL_FRAMES)
    return [each.replace(joints=each.joints[..., ::2]) for each in grown] if is_flat else grown


@pytest.mark.parametrize("kind", SOURCES)
def test_recall_on_other_data(report, data_dir, kind):
    """An example is a second in which at most a fifth of the joints are missing."""
    asked, others = SOURCES[kind](data_dir)
    index, frames = ps.Index(), round(asked[0].fps)
    index.add(varied(others))
    seconds = [one[at : at + frames] for one in asked for at in range(0, len(one) - frames, frames)]
    seconds = [each for each in seconds if np.isnan(each.joints).mean() <= 0.2]
    examples = [seconds[at] for at in np.linspace(0, len(seconds) - 1, QUERIES, dtype=int)]
    for count, method in itertools.product([1, 2], ["motion", "paper"]):
        queries = [[examples[at - 7 * n] for n in range(count)] for at in range(len(examples))]
        found, spent = {}, {}
        for exact in True, False:
            began = time.process_time()
            found[exact] = [index.search(q, method=method, exact=exact, threads=1) for q in queries]
            spent[exact] = time.process_time() - began
        pairs = zip(found[False], found[True], strict=True)
        report(
            f"Recall of exact=False on other data, 2 M frames, {QUERIES} queries",
            data=kind,
            examples=count,
            method=method,
            recall=recall(found[False], found[True]),
            worst_query=min(recall([own], [truth]) for own, truth in pairs),
            times_quicker_than_exact=spent[True] / spent[False],
        )
