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


@pytest.mark.parametrize("method", ["motion", "paper"])
@pytest.mark.parametrize("kind", ["renamed", "unnamed", "slices", "overlapping"])
def test_the_curve_knows_its_matches_by_more_than_a_name(kind, method):
    whole = take()
    recordings = {
        "renamed": [whole, take(3)],
        "unnamed": [whole.replace(name=None), take(3).replace(name=None)],
        "slices": [whole[:250], whole[250:]],
        "overlapping": [whole[:250], whole],
    }[kind]
    searched = dict(zip("ab", recordings, strict=True)) if kind == "renamed" else recordings
    matches = ps.search(wave(), searched, k=6, method=method)
    for position, recording in enumerate(recordings):
        ax = ps.viz.plot_distance(wave(), recording, matches)
        own = {str(rank): m for rank, m in enumerate(matches, 1) if m.position == position}
        assert [text.get_text() for text in ax.texts] == list(own)
        best = next(iter(own.values()))
        assert np.nanmin(ax.lines[0].get_ydata()) == pytest.approx(best.distance, rel=1e-4)


def test_a_namesake_s_matches_are_not_shaded():
    with pytest.warns(UserWarning, match="another recording of that name"):
        assert not ps.viz.plot_distance(wave(), take(3), ps.search(wave(), take())).texts


def test_the_alignment_is_drawn_on_given_axes():
    recordings = [take(), take(3, "other")]
    match = ps.search(wave(), recordings)[0]
    ax = pyplot.subplots()[1]
    assert ps.viz.plot_alignment(wave(), recordings, match, ax=ax) is ax
    why = ps.explain(wave(), recordings[match.position], match)
    np.testing.assert_allclose(ax.collections[0].get_offsets()[:, 1], why.frames / 30)
    np.testing.assert_allclose(ax.collections[0].get_array(), why.costs)


def test_markers_on_the_floor_do_not_shrink_the_figure():
    body = wave()
    corners = [[x, 0, z] for x in (-9, 9) for z in (-9, 9)]
    names = [*body.skeleton.joints, "Floor1", "Floor2", "Floor3", "Floor4"]
    in_a_room = body.replace(
        joints=np.concatenate([body.joints, np.tile(corners, (len(body), 1, 1))], axis=1),
        skeleton=ps.Skeleton(names, body.skeleton.bones),
    )
    alone, beside = (ps.viz.plot_strip(each).lines[0].get_xydata() for each in (body, in_a_room))
    np.testing.assert_allclose(beside, alone, atol=1e-5)
