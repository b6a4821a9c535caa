import warnings

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning
from tests.io.bodies import delimited, same, walker, wide_rows

COCO = ps.Skeleton.preset("coco17")
JOINTS = walker(frames=12)
JOINTS[3, 5] = np.nan
CLEAN = delimited(wide_rows(JOINTS, COCO.joints))


@pytest.fixture
def load(tmp_path):
    def load_text(text, loader=ps.load, encoding="utf-8", **hints):
        (tmp_path / "take.csv").write_bytes(text.encode(encoding))
        return loader(tmp_path / "take.csv", **{"fps": 30} | hints)

    return load_text


def long_rows(joints, person=()):
    return [
        [frame, *person, name, *point]
        for frame, pose in enumerate(joints.tolist())
        for name, point in zip(COCO.joints, pose, strict=True)
    ]


SPREADSHEET_FORMS = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "padding": lambda text: text.replace(",", ", "),
    "upper case": str.upper,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,,,\n\n"),
    "title": lambda text: "Session 4, 12 March,,\n\n" + text,
    "empty last column": lambda text: text.replace("\n", ",\n"),
    "quotes": lambda text: '"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "minus sign": lambda text: text.replace("-", "−"),
    "no last newline": str.strip,
}
LAYOUTS = {
    "wide": CLEAN,
    "long": delimited([["frame", "joint", "x", "y", "z"], *long_rows(JOINTS)]),
    "bare": delimited(JOINTS.reshape(12, -1).tolist()),
}


@pytest.mark.parametrize("form", SPREADSHEET_FORMS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_spreadsheet_forms_equal_the_clean_table(load, layout, form):
    loaded = load(SPREADSHEET_FORMS[form](LAYOUTS[layout]))
    assert (loaded.skeleton, loaded.up) == (COCO, "+y")
    same(loaded.joints, JOINTS)


def test_a_row_of_units_and_labels_in_either_case(load):
    header, rest = LAYOUTS["long"].split("\n", 1)
    text = f"{header}\n,name,,(mm),mm\n-,,-,-,-\n{rest.replace('nose', 'Nose', 3)}"
    same(load(text).joints, JOINTS)


def test_a_point_without_its_z_is_reported(load):
    with pytest.warns(LoadWarning, match="no z for right_ankle"):
        loaded = load(delimited([row[:-1] for row in wide_rows(JOINTS, COCO.joints)]))
    same(loaded.joints, JOINTS[:, :-1])


def test_unicode_text(load):
    same(load(CLEAN.replace(",", "\t"), encoding="utf-16").joints, JOINTS)


@pytest.mark.parametrize(
    "title", ["{joint}.{axis}", "{axis}_{joint}", "{joint}{axis}", "{joint} {axis} (mm)"]
)
def test_column_titles(load, title):
    same(load(delimited(wide_rows(JOINTS, COCO.joints, title))).joints, JOINTS)


@pytest.mark.parametrize("title", ["{axis}{joint}", "landmark_{joint}_{axis}", "{joint}_{axis}"])
def test_numbered_columns_are_recognised_by_their_proportions(load, title):
    loaded = load(delimited(wide_rows(JOINTS, range(17), title)))
    assert loaded.skeleton == COCO
    same(loaded.joints, JOINTS)


def test_sorted_columns_give_the_preset(load):
    order = np.argsort(COCO.joints)
    loaded = load(delimited(wide_rows(JOINTS[:, order], np.take(COCO.joints, order))))
    assert loaded.skeleton == COCO
    same(loaded.joints, JOINTS)


def test_a_skeleton_hint_selects_by_name(load):
    arm = ps.Skeleton(["left_wrist", "left_elbow"], [(1, 0)])
    same(load(CLEAN, skeleton=arm, up="+y").joints, JOINTS[:, [9, 7]])


def test_absent_frames_stay_missing_and_times_give_the_rate(load):
    header, *rows = wide_rows(JOINTS, COCO.joints)
    expected = JOINTS.copy()
    expected[4:7] = np.nan
    del rows[4:7]
    same(load(delimited([header, *rows])).joints, expected)
    for title, scale in [("Time (s)", 0.04), ("timestamp", 40), ("time_ms", 40)]:
        timed = [[title, *header[1:]], *([1000 + scale * row[0], *row[1:]] for row in rows)]
        loaded = load(delimited(timed), fps=None)
        assert loaded.fps == 25
        same(loaded.joints, expected)


def test_a_slow_counter_keeps_every_row(load):
    header, *rows = wide_rows(JOINTS, COCO.joints)
    same(load(delimited([header, *([row[0] // 3, *row[1:]] for row in rows)])).joints, JOINTS)


def test_people_by_column_by_prefix_and_by_place(load):
    other = walker(frames=12, at=300)
    rows = long_rows(JOINTS[:8], ["ann"]) + long_rows(other, ["bo"])
    text = delimited([["Frame", "Person", "Keypoint", "X", "Y", "Z"], *rows])
    first, second = load(text, ps.load_all)
    assert (first.person, second.person, len(second)) == ("bo", "ann", 12)
    same(first.joints, other)

    names = [f"{who}_{joint}" for who in ("ann", "bo") for joint in COCO.joints]
    text = delimited(wide_rows(np.concatenate([JOINTS, other], axis=1), names))
    same(load(text, person="bo").joints, other)

    text = CLEAN + delimited(wide_rows(other, COCO.joints)[1:])
    same(load(text, person=1).joints, other)


def test_mediapipe_columns_and_the_picture_s_shape(load):
    names = [joint.upper() for joint in ps.Skeleton.preset("mediapipe33").joints]
    names[9], names[17], names[31] = "MOUTH_LEFT", "LEFT_PINKY", "LEFT_FOOT_INDEX"
    pixels = walker("mediapipe33", 5, pixels=True)
    text = delimited(wide_rows(pixels / [640, 480], names, "{axis}_{joint}"))
    with pytest.warns(LoadWarning, match="square.*image_size="):
        assert load(text).skeleton.name == "mediapipe33"
    same(load(text, image_size=(640, 480)).joints, pixels)


def test_a_holistic_table_with_numbered_parts(load, rng):
    parts = [("left_hand", 21), ("pose", 33), ("right_hand", 21)]
    points = [(part, index) for part, count in parts for index in range(count)]
    values = rng.normal(size=(2, 75, 3)).round(3)
    rows = [[f, *point, *values[f, i]] for f in range(2) for i, point in enumerate(points)]
    loaded = load(delimited([["frame", "type", "landmark_index", "x", "y", "z"], *rows]), up="-y")
    same(loaded.joints[:, loaded.skeleton.index("left_index_tip")], values[:, 8])
    same(loaded.joints[:, loaded.skeleton.index("nose")], values[:, 21])


def test_deeplabcut_s_single_is_no_animal(load):
    people = load(
        "scorer,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s\n"
        "individuals,a,a,a,a,a,a,b,b,b,b,b,b,single,single,single\n"
        "bodyparts,snout,snout,snout,tail,tail,tail,snout,snout,snout,tail,tail,tail,cup,cup,cup\n"
        "coords" + ",x,y,likelihood" * 5 + "\n"
        "0,1,2,1,3,4,0.2,5,6,1,7,8,0,9,9,1\n"
        "1,1,2,1,3,5,1,,,,,,,9,9,1\n",
        ps.load_all,
        min_confidence=0.5,
    )
    assert [(one.person, one.skeleton.joints) for one in people] == [
        ("a", ("snout", "tail")),
        ("b", ("snout", "tail")),
    ]
    same(people[0].joints, [[[1, 2], [np.nan] * 2], [[1, 2], [3, 5]]])


def test_arena_corners_get_no_bones(load, rng):
    names = ["B_Nose", "B_Center", "B_Tail", "W_Nose", "W_Center", "W_Tail", "corner_1"]
    values = rng.uniform(1, 99, (3, 7, 2))
    assert {one.person for one in load(delimited(wide_rows(values, names)), ps.load_all)} == {
        "b",
        "w",
    }
    skeleton = load(
        delimited(wide_rows(values[:, 3:], ["nose", "body", "tail", "corner_1"]))
    ).skeleton
    assert set(np.ravel(skeleton.bones)) == {0, 1, 2}


def test_parts_with_like_names_are_not_people(load, rng):
    names = ["spine_center", "spine_end", "tail_center", "tail_end"]
    assert len(load(delimited(wide_rows(rng.uniform(1, 9, (3, 4, 2)), names)), ps.load_all)) == 1


def test_vicon_s_export(load):
    loaded = load(
        "Trajectories\n100\n,,Ann:LASI,,,Ann:C7,,\n"
        "Frame,Sub Frame,X,Y,Z,X,Y,Z\n,,mm,mm,mm,mm,mm,mm\n"
        "7,0,1,2,900,3,4,1400\n8,0,,,,3,4,1401\n",
        fps=None,
    )
    assert (loaded.skeleton.joints, loaded.fps, loaded.up) == (("LASI", "C7"), 100, "+z")
    same(loaded.joints[1], [[np.nan] * 3, [3, 4, 1401]])


def test_sleap_s_export_counts_from_the_video_s_start(load):
    loaded = load(
        "track,frame_idx,instance.score,head.x,head.y,head.score,tail.x,tail.y,tail.score\n"
        ",2,0.9,1,2,0.9,3,4,0.9\n,3,0.9,5,6,0.9,7,8,0.9\n"
    )
    same(loaded.joints[:, 0, 0], [np.nan, np.nan, 1, 5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a header"),
        ("frame,a_x,a_y,b_x,b_y\n", "got none"),
        ("frame,a_x,a_y,b_x,b_y\n0,1,2,3,4\n1,1,two,3,4\n", "line 3, column 3: .*'two'"),
        ("frame,a_x,a_y,b_x,b_y\n0,1,2,3\n1,1,2,3,4\n", "line 2: expected 5 values, got 4"),
        ("frame,a_x,a_y,b_x,b_y\n0,1,2,3,4,5\n", "line 2, column 6: expected at most 5"),
        ("frame;a_x;a_y;b_x;b_y\n0;1.5;1,234;3;4\n", "line 2, column 3: .*thousands"),
        ("frame,a_x,a_y,b_x,b_y,a_x\n0,1,2,3,4,5\n", "x of a twice"),
        ("frame,a_x,a_y,b_x,b_y\n0,1,2,3,4\n,1,2,3,4\n", "line 3: .*'frame'"),
        ("frame,a_x,a_y,b_x,b_y\n0,1,2,3,4\n1,1,2,3,4\n1e12,1,2,3,4\n", "at most .* frames"),
        ("#DIV/0!,2,3,4,5\n1,2,3,4,5\n", "line 1, column 1: .*DIV"),
        ("1,2,3,4,5,6,7,x,y\n1,2,3,4,5,6,7,8,9\n", "line 1, column 8"),
        ("1 2 3 4 5\n", "5 values fit no preset"),
    ],
)
def test_errors_name_the_file_and_the_place(load, text, message):
    with pytest.raises(ValueError, match=rf"take\.csv: .*{message}"):
        load(text)


@pytest.mark.parametrize("layout", ["wide", "bare"])
def test_a_cut_last_row_is_left_out(load, layout):
    with pytest.warns(LoadWarning, match="cut short"):
        same(load(LAYOUTS[layout][:-40]).joints, JOINTS[:-1])


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_data_frames(tmp_path, layout):
    pandas = pytest.importorskip("pandas")
    (tmp_path / "a.csv").write_text(LAYOUTS[layout])
    frame = pandas.read_csv(tmp_path / "a.csv")
    for form in (frame, frame.set_index("frame"), frame.convert_dtypes(), frame[::-1]):
        loaded = ps.load(form, fps=30)
        assert (loaded.name, loaded.skeleton) == (None, COCO)
        same(loaded.joints, JOINTS)
    with pytest.raises(ValueError, match=r"columns such as.*'note'"):
        ps.load(pandas.DataFrame({"note": ["a"]}))


def test_windows_ticks_and_lost_pixels(tmp_path):
    rows = [
        f"{333_333 * n},{100 + n},200,{-1 if n == 2 else 150},{-1 if n == 2 else 300}"
        for n in range(30)
    ]
    (tmp_path / "take.csv").write_text("\n".join(["timestamp,a_x,a_y,b_x,b_y", *rows]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ps.io.LoadWarning)
        sequence = ps.load(tmp_path / "take.csv")
    assert sequence.fps == 30
    assert np.argwhere(np.isnan(sequence.joints[..., 0])).tolist() == [[2, 1]]
