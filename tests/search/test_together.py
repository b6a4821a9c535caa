"""Several individuals as one sequence."""

import json

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic

MOUSE = ps.Skeleton(
    ["nose", "left_ear", "right_ear", "spine", "tail_base"], [(3, 0), (0, 1), (0, 2), (3, 4)]
)
AT_REST = np.array([2 + 0j, 1.4 + 0.5j, 1.4 - 0.5j, 0j, -2 + 0j])
TIME = np.linspace(0, 1, 40)
# For the first mouse and the second: its place and its heading in turns. Each walks alike in all.
SCENES = {
    "meet": ((-7 + 5 * TIME, 0), (2.2, 0.5)),
    "leave": ((4.4 + 5 * TIME, 0), (0, 0.5)),
    "follow": ((-7 + 5 * TIME, 0), (2.2, 0)),
    "pass": ((-7 + 5 * TIME + 9j, 0), (2.2, 0.5)),
}


def mice(scene, seed):
    rng = np.random.default_rng(seed)
    view = 20 * np.exp(2j * np.pi * rng.random())
    for person, (place, turns) in zip("ab", SCENES[scene], strict=True):
        path = (place + 0 * TIME)[:, None] + AT_REST * np.exp(2j * np.pi * turns)
        points = 500 + 500j + view * path
        joints = np.stack([points.real, points.imag], axis=2) + rng.normal(0, 0.3, (40, 5, 2))
        yield ps.PoseSequence(joints, MOUSE, name=scene, person=person)


def pair(scene, seed=0, swapped=False):
    return ps.together(list(mice(scene, seed))[:: -1 if swapped else 1])


@pytest.mark.parametrize("scene", SCENES)
def test_what_lies_between_them_tells_scenes_apart(scene):
    others = [pair(other, seed=1, swapped=True) for other in SCENES]
    best, second = ps.search(pair(scene), others, k=2, speed=(0.8, 1.25))
    assert best.recording == scene
    assert second.distance > 1.5 * best.distance


@pytest.mark.parametrize("options", [{}, {"method": "paper"}, {"mirror": True}, {"parts": "1"}])
def test_the_order_makes_no_difference(options):
    [straight], [swapped] = (
        ps.search(pair("meet"), pair("follow", 1, swap), k=1, **options) for swap in (False, True)
    )
    assert swapped.distance == pytest.approx(straight.distance, abs=1e-5)
    assert (swapped.start, swapped.stop) == (straight.start, straight.stop)
    assert sum(ps.explain(pair("meet"), pair("follow", 1, True), swapped).parts.values()) > 0.99


def test_people_who_face_each_other_are_not_back_to_back():
    take = synthetic.perform([("bow", 1)])
    joints = take.clip(take.gestures[0]).joints
    joints = joints - joints[:1, :1] * [1, 0, 1]
    left = joints[0, 4] - joints[0, 8]
    ahead = np.cross(left, [0, 1, 0]) / np.linalg.norm(left)

    def two(apart):
        ann = ps.PoseSequence(joints, "kinect20")
        return ps.together([ann, ann.replace(joints=joints * [-1, 1, -1] + apart * ahead)])

    [facing], [turned_away], [far] = (ps.search(two(1.2), two(d), k=1) for d in (1.3, -1.2, 9))
    assert 2 * facing.distance < min(turned_away.distance, far.distance)


def test_a_pair_is_saved_indexed_spotted_and_drawn(tmp_path):
    recordings = [pair(scene, 1, swapped=True) for scene in SCENES]
    ps.save(tmp_path / "a.npz", recordings[0])
    loaded = ps.load(tmp_path / "a.npz", together=True)
    assert (loaded.skeleton, loaded.person) == (recordings[0].skeleton, "b+a")
    with ps.Index(tmp_path / "index") as index:
        index.add([each.replace(joints=np.tile(each.joints, (8, 1, 1))) for each in recordings])
        matches = index.search(pair("meet"))
        assert matches == ps.search(pair("meet"), [index[name] for name in index])
        assert "2/" in ps.report(matches).html
    spotter = ps.Spotter({"meet": pair("meet")})
    assert [event.label for event in spotter.push(recordings[0]) + spotter.flush()] == ["meet"]
    assert "<img" in loaded._repr_html_()


def test_a_classifier_does_not_mind_the_order():
    clips = [pair(scene, seed) for scene in SCENES for seed in range(4)]
    model = ps.GestureClassifier().fit(clips, [clip.name for clip in clips])
    assert model.predict([pair(scene, 9, swapped=True) for scene in SCENES]).tolist() == [*SCENES]
    with pytest.raises(ValueError, match=r"2 individual.*--together"):
        model.predict([next(mice("meet", 0))])


def test_a_person_and_an_animal_meet_in_either_order():
    mouse = next(mice("meet", 0))
    person = synthetic.perform([("wave", 1)]).recordings["synthetic"][50:90]
    person = mouse.replace(joints=person.joints[..., :2] * -99 + 400, skeleton="kinect20")
    [match] = ps.search(ps.together([mouse, person]), ps.together([person, mouse]), k=1)
    assert match.distance < 1e-4


def test_the_command_takes_a_file_s_animals_two_by_two(run, tmp_path):
    for scene in SCENES:
        ps.save(tmp_path / f"{scene}.npz", list(mice(scene, 1)))
    a, b = mice("meet", 2)
    far = b.replace(joints=b.joints + 900, person="c")
    ps.save(three := tmp_path / "three.npz", [far, b, a])
    assert len(ps.load_all(three, together=True)) == 3
    assert len(ps.load(three, together=True, person="a+b+c").skeleton.joints) == 15
    status, output, _ = run("search", tmp_path / "meet.npz", tmp_path, "--together", "--json")
    second = json.loads(output)[1]
    assert (status, second["recording"], set(second["person"])) == (0, three.as_posix(), set("a+b"))


def test_what_does_not_go_together_is_refused():
    a, b = mice("meet", 0)
    for individuals, cause in [
        ([a], "2 to 4"),
        ([a, b[1:]], "same frames"),
        ([a, b.replace(fps=25)], "same frames, rate"),
        ([a, pair("meet")], "together already"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ps.together(individuals)
    with pytest.raises(ValueError, match=r"2 individual.*--together"):
        ps.search(pair("meet"), a)
    with pytest.raises(ValueError, match="two people or animals"):
        ps.load(a.joints, skeleton=MOUSE, fps=30, together=True)
