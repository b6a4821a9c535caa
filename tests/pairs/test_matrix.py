import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.neighbors import KNeighborsClassifier

import poseseek as ps
from benchmarks import collection
from poseseek.pose.labels import LabelledClips
from poseseek.pose.transform import mirrored, on_skeleton


def performed(seed, fps=30.0, speed=1.0):
    take = ps.synthetic.perform([(g, speed) for g in ps.synthetic.GESTURES], seed=seed, fps=fps)
    return [take.clip(gesture) for gesture in take.gestures]


def without(clip, part, frames=slice(None)):
    joints = clip.joints.copy()
    joints[frames, list(clip.skeleton.anatomy.joints_of(part))] = np.nan
    return clip.replace(joints=joints)


@pytest.fixture(scope="module")
def odd_clips():
    wave, squat, kick, clap, bow = performed(0)
    long = wave.replace(joints=np.tile(wave.joints, (300, 1, 1)))
    return [
        wave,
        on_skeleton(squat, ps.Skeleton.preset("coco17")),
        kick[::2],
        clap[:1],
        without(bow, "left arm"),
        without(wave, "right arm", slice(10, 40)),
        wave.replace(joints=np.full_like(wave.joints, np.nan)),
        long,
        on_skeleton(kick, ps.Skeleton.preset("h36m17")),
        clap.replace(joints=clap.joints[..., [2, 0, 1]].astype(float), up="+z"),
        collection.with_idle_fingers(squat, np.random.default_rng(0)),
    ]


@pytest.mark.parametrize("options", [{}, {"mirror": True, "parts": "right arm"}])
def test_a_distance_depends_on_its_two_clips_alone(odd_clips, options):
    whole = ps.distance_matrix(odd_clips, **options)
    assert np.isfinite(whole).all()
    assert (whole >= 0).all()
    assert not whole.diagonal().any()
    np.testing.assert_array_equal(whole, whole.T)
    for cut in 1, 5:
        block = ps.distance_matrix(odd_clips[:cut], odd_clips[cut:], **options)
        np.testing.assert_array_equal(block, whole[:cut, cut:])
    backwards = ps.distance_matrix(odd_clips[::-1], odd_clips, threads=2, **options)
    np.testing.assert_array_equal(backwards[::-1], whole)


def test_scikit_learn_takes_it():
    clips = performed(0) + performed(1, fps=15, speed=1.4) + performed(2, fps=100, speed=0.7)
    labels, matrix = list(range(5)) * 3, ps.distance_matrix(clips)
    clustering = AgglomerativeClustering(5, metric="precomputed", linkage="average")
    assert adjusted_rand_score(labels, clustering.fit_predict(matrix)) == 1
    assert silhouette_score(matrix, labels, metric="precomputed") > 0.5
    classifier = KNeighborsClassifier(1, metric="precomputed").fit(matrix, labels)
    assert classifier.predict(ps.distance_matrix(performed(3), clips)).tolist() == labels[:5]


@pytest.mark.parametrize(
    "change",
    [
        lambda clip: on_skeleton(clip, ps.Skeleton.preset("coco17")),
        lambda clip: without(clip, "right leg"),
        lambda clip: without(clip, "arms", slice(20, 35)),
        lambda clip: collection.missing_at_random(clip, np.random.default_rng(0)),
        lambda clip: clip.replace(joints=clip.joints[..., [2, 0, 1]] * 1000, up="+z"),
    ],
)
def test_the_same_gesture_stays_nearest(change):
    matrix = ps.distance_matrix([change(clip) for clip in performed(1, speed=1.2)], performed(0))
    assert matrix.argmin(1).tolist() == list(range(5))


def test_an_empty_clip_is_further_than_any_movement():
    clips = performed(0)
    matrix = ps.distance_matrix([*clips, clips[0].replace(joints=clips[0].joints * np.nan)])
    assert matrix[-1, :-1].min() > matrix[:-1, :-1].max()


def test_long_clips_keep_their_movement():
    def repeated(clip, times):
        return clip.replace(joints=np.tile(clip.joints, (times, 1, 1)))

    ours, theirs = ([repeated(c, n) for c in performed(seed)] for seed, n in [(0, 200), (1, 133)])
    assert ps.distance_matrix(ours, theirs).argmin(1).tolist() == list(range(5))


def test_mirror_parts_and_weights():
    wave, _, kick, *_ = performed(0)
    assert ps.distance_matrix(wave, mirrored(wave)) > 0.3
    assert ps.distance_matrix(wave, mirrored(wave), mirror=True) == 0
    legs = list(wave.skeleton.anatomy.joints_of("legs"))
    joints = wave.joints.copy()
    joints[:, legs] = kick.joints[:, legs]
    both = wave.replace(joints=joints)
    whole, light, arm = (
        ps.distance_matrix(wave, both, **options).item()
        for options in ({}, {"weights": {"legs": 0.2}}, {"parts": "right arm"})
    )
    assert arm < light / 2 < whole / 4
    assert ps.distance_matrix(mirrored(both), wave, parts="right arm", mirror=True) == arm


def test_the_order_of_individuals_makes_no_difference():
    wave, _, kick, *_ = performed(0)
    kick = kick.replace(joints=kick.joints + np.float32([1, 0, 0]))
    pairs = [ps.together(order) for order in ([wave, kick], [kick, wave], [wave, wave])]
    matrix = ps.distance_matrix(pairs)
    assert matrix[0, 1] == 0 < matrix[0, 2]


def test_a_letter_is_known_by_its_hand(fingerspelling):
    first, *_, last = fingerspelling.values()
    matrix = ps.distance_matrix(first, last)
    assert list(first) == list(last)
    assert np.mean(matrix.argmin(1) == np.arange(len(first))) >= 0.5


def test_utkinect_by_the_nearest_clip_of_another_person(utkinect):
    data = LabelledClips.cut_from(utkinect)
    matrix = ps.distance_matrix(data.clips)
    matrix[data.people[:, None] == data.people] = np.inf
    assert np.mean(data.labels[matrix.argmin(1)] == data.labels) > 0.95


def test_no_clips():
    assert ps.distance_matrix([]).shape == (0, 0)
    assert ps.distance_matrix(performed(0), []).shape == (5, 0)


def test_errors_name_the_clip(odd_clips):
    wave, with_hands = odd_clips[0], odd_clips[-1]
    with pytest.raises(ValueError, match=r"others\[1\] has none"):
        ps.distance_matrix([wave], [wave, wave[:0]])
    with pytest.raises(ValueError, match=r"clips\[0\].*clips\[1\].*3D.*2D"):
        ps.distance_matrix([wave, wave.replace(joints=wave.joints[..., :2])])
    for clip in wave, with_hands:
        infinite = clip.replace(joints=np.full_like(clip.joints, np.inf))
        with pytest.raises(ValueError, match=r"clips\[1\] has an infinite value in frame 0"):
            ps.distance_matrix([clip, infinite])
    with pytest.raises(ValueError, match="tail"):
        ps.distance_matrix([wave], parts="tail")
    with pytest.raises(TypeError, match="PoseSequence"):
        ps.distance_matrix([wave.joints])
