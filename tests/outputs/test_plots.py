import io

import numpy as np
import pytest

import poseseek as ps
from tests.outputs.scenes import SCENES, scene, take, wave

pyplot = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture(autouse=True)
def _figures():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("kind", SCENES)
def test_a_strip_keeps_every_pose_in_view(kind):
    ax = ps.viz.plot_strip(scene(kind)[0], 5)
    points = np.concatenate([line.get_xydata() for line in ax.lines])
    points = points[np.isfinite(points).all(1)]
    assert len(ax.get_xticks()) == 5
    assert ((points > 0) & (points < [ax.get_xlim()[1], ax.get_ylim()[1]])).all()


def test_the_curve_marks_its_own_matches_and_a_name_is_not_mathematics():
    recordings = [take(name=r"$\nothing$"), take(3)]
    matches = ps.search(wave(), recordings, k=6, parts="arms")
    ax = ps.viz.plot_distance(wave(), recordings[0], matches, parts="arms", k=6)
    ax.figure.savefig(io.BytesIO())
    own = {str(rank): m for rank, m in enumerate(matches, 1) if m.position == 0}
    assert [text.get_text() for text in ax.texts] == list(own)
    for match in own.values():
        at = ax.lines[0].get_xydata()[match.stop - 1]
        np.testing.assert_allclose(at, [match.stop_time, match.distance], rtol=1e-4)


def test_the_alignment_is_drawn_on_given_axes():
    recordings = [take(), take(3, "other")]
    match = ps.search(wave(), recordings)[0]
    ax = pyplot.subplots()[1]
    assert ps.viz.plot_alignment(wave(), recordings, match, ax=ax) is ax
    why = ps.explain(wave(), recordings[match.position], match)
    np.testing.assert_allclose(ax.collections[0].get_offsets()[:, 1], why.frames / 30)
    np.testing.assert_allclose(ax.collections[0].get_array(), why.costs)
