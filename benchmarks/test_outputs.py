"""The report beside the search that it shows, and the files of matches. The data is synthetic."""

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic


@pytest.fixture(scope="module", params=[10_000, 100_000, 1_000_000])
def scene(request):
    example = synthetic.perform([("wave", 1)], seed=1)
    script = [(gesture, 1) for gesture in synthetic.GESTURES * 4]
    take = synthetic.perform(script, seed=2).recordings["synthetic"]
    joints = np.resize(take.joints, (request.param, *take.joints.shape[1:]))
    joints += 0.003 * np.random.default_rng(0).standard_normal(joints.shape, np.float32)
    return example.clip(example.gestures[0]), take.replace(joints=joints)


def test_report(race, report, scene):
    matches = ps.search(*scene, k=30)
    seconds = race(lambda: ps.report(*scene, matches), search=lambda: ps.search(*scene, k=30))
    report(
        "The report for 30 matches (synthetic)",
        frames=len(scene[1]),
        search_ms=1e3 * seconds["search"],
        report_ms=1e3 * seconds["ours"],
        page_kB=len(ps.report(*scene, matches).html.encode()) / 1e3,
    )


def test_viewer(race, report, scene):
    recording = scene[1]
    seconds = race(lambda: ps.view(recording))
    report(
        "The viewer for one recording (synthetic)",
        frames=len(recording),
        ms=1e3 * seconds["ours"],
        page_kB=len(ps.view(recording).html.encode()) / 1e3,
    )


@pytest.mark.parametrize("suffix", ["csv", "json", "eaf"])
def test_ten_thousand_matches(race, report, tmp_path, suffix):
    matches = [ps.Match("take", 30 * n, 30 * n + 30, n, n + 1, n / 7, 1.0) for n in range(10_000)]
    seconds = race(lambda: ps.save_matches(tmp_path / f"matches.{suffix}", matches))
    report("Saving 10,000 matches", format=suffix, ms=1e3 * seconds["ours"])
