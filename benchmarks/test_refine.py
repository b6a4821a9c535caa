"""How much refinement gains, and what it costs beside a scan."""

import pytest

import poseseek as ps
from benchmarks import refinement
from benchmarks.collection import varied
from poseseek.io import datasets


@pytest.fixture(scope="module")
def halves(utkinect, sfinge3d, sfinge3d_dictionary, data_dir):
    shrec17 = datasets.load_shrec17(data_dir / "shrec17")
    return refinement.halves(utkinect, sfinge3d, sfinge3d_dictionary, shrec17)


@pytest.mark.parametrize("data", ["UTKinect", "SFINGE 3D", "SHREC'17"])
def test_quality(report, halves, data):
    used, unused = map(refinement.scores, halves[data])
    share = len(halves[data][0]) / sum(map(len, halves[data]))
    both = {name: share * used[name] + (1 - share) * unused[name] for name in used}
    for queries, scores in ("all", both), ("chose no setting", unused):
        report("Mean average precision and F1 of refinement", data=data, queries=queries, **scores)


@pytest.mark.parametrize("data", ["UTKinect", "SFINGE 3D", "SHREC'17"])
def test_all_occurrences(report, halves, data):
    used, unused = halves[data]
    scores = refinement.scores_of_all_occurrences(used + unused)
    report("F1 of refining all occurrences", data=data, **scores)


@pytest.mark.parametrize("frames", [20_000, 1_000_000])
@pytest.mark.parametrize("marks", [0, 20])
def test_time(report, race, threads, motion, frames, marks):
    kind, first, others = motion
    query, million = first[100:130], varied(others, 1_000_000)
    matches = ps.search(query, varied(others, frames), k=200, threads=threads)
    seconds = race(
        lambda: ps.refine(matches, matches[: marks // 2], matches[marks // 2 : marks]),
        scan=lambda: ps.search(query, million, threads=threads),
    )
    report(
        f"Refining 200 matches, {kind}",
        frames=frames,
        marks=marks,
        threads=threads,
        ms=1e3 * seconds["ours"],
        search_of_a_million_frames_ms=1e3 * seconds["scan"],
    )
