"""Cells, gaps and quotes, and the same result however a text file was saved."""

import numpy as np
import pytest

import poseseek as ps
from tests.io import bodies, test_capture, test_laboratories
from tests.io.bodies import delimited, same, walker, wide_rows

COCO = ps.Skeleton.preset("coco17")
JOINTS = walker(frames=12)
HEADER, *ROWS = (row[1:] for row in wide_rows(JOINTS, COCO.joints))


@pytest.fixture
def load(tmp_path):
    def load_text(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return ps.io.describe(tmp_path / name).people

    return load_text


@pytest.mark.parametrize("column", [0, 24, 51])
@pytest.mark.parametrize(
    "notes",
    [
        {2: '"start', 9: 'end"'},
        {2: '"start', 3: 'end"'},
        {0: '"never closed'},
        {4: '"5" tall', 5: 'a "b" c'},
        {0: '"two\nlines"', 5: '"a, ""b""\r\n\n1,2,3\nc"'},
    ],
)
def test_quotes_lose_no_row(load, notes, column):
    cells = ["note", *(notes.get(row, "") for row in range(12))]
    rows = zip([HEADER, *ROWS], cells, strict=True)
    [loaded] = load(delimited([[*row[:column], note, *row[column:]] for row, note in rows]))
    same(loaded.joints, JOINTS)


def test_the_reported_quotes(faults_dir):
    assert len(ps.load(faults_dir / "made/stray_quotes.csv", fps=30)) == 60


@pytest.mark.parametrize("header", [[HEADER], []])
@pytest.mark.parametrize("gap", ["<NA>", "1.#QNAN", "-1.#IND00", "#N/A", "#n/a", "NaN", "None"])
def test_a_first_row_of_gaps_is_a_row(load, header, gap):
    [loaded] = load(delimited([*header, [gap] * 51, *ROWS]))
    same(loaded.joints, np.insert(JOINTS, 0, np.nan, axis=0))


@pytest.mark.parametrize("header", [[HEADER], []])
@pytest.mark.parametrize("cell", ['"{:,.2f}"', "{:_.2f}"])
def test_thousands_separators_in_a_folder_are_reported(tmp_path, header, cell):
    rows = [[cell.format(value + 5000).replace("_", "'") for value in row] for row in ROWS]
    (tmp_path / "a.csv").write_text(delimited(header + rows))
    (tmp_path / "costs.csv").write_text(delimited([row[:5] for row in rows]))
    assert ps.io.find_recordings(tmp_path) == [tmp_path / "a.csv"]
    with pytest.raises(ValueError, match=r"line \d, column 1: .* thousands separators"):
        ps.load(tmp_path / "a.csv")


@pytest.mark.parametrize("where", ["column", "prefix"])
def test_names_in_another_encoding_stay_apart(load, tmp_path, where):
    names, other = ["Jörg", "Jürg"], walker(frames=12, at=300)
    if where == "column":
        own = [wide_rows(joints, COCO.joints)[1:] for joints in (JOINTS, other)]
        rows = [[name, *row] for name, each in zip(names, own, strict=True) for row in each]
        table = [["person", "frame", *HEADER], *rows]
    else:
        titles = [f"{name}:{joint}" for name in names for joint in COCO.joints]
        table = wide_rows(np.concatenate([JOINTS, other], axis=1), titles)
    people = load(delimited(table), encoding="cp1252")
    ps.save(tmp_path / "a.npz", people)
    labels = {one.person.lower() for one in ps.load_all(tmp_path / "a.npz")}
    assert labels == {r"j\xf6rg", r"j\xfcrg"}


def test_a_jaw_s_angle_is_a_point_and_no_unit_is_none(load):
    text = "frame,nose_x,nose_y,jaw_angle_x,jaw_angle_y\n,N/A,N/A,N/A,N/A\n0,1,2,3,4\n"
    assert load(text)[0].skeleton.joints == ("nose", "jaw_angle")


def test_joint_names_that_never_come_again(load):
    rows = [[n // 21, f"Point {n}", n, n, n] for n in range(210)]
    with pytest.raises(ValueError, match="names under 'landmark' to come again"):
        load(delimited([["frame", "landmark", "x", "y", "z"], *rows]))


# Each with its separator.
TEXTS = {
    "wide.csv": (delimited(wide_rows(JOINTS, COCO.joints)), ","),
    "vicon.csv": (test_laboratories.VICON, ","),
    "motive.csv": (test_laboratories.motive(), ","),
    "a.trc": (bodies.trc_text(test_capture.POINTS, test_capture.MARKERS), "\t"),
    "a.bvh": (test_capture.bvh_text(), " "),
    "a.skeleton": (bodies.ntu_text([{"7": pose} for pose in walker("kinect25", 3)]), " "),
}
FORMS = {
    "crlf": lambda text, _: text.replace("\n", "\r\n"),
    "cr": lambda text, _: text.replace("\n", "\r"),
    "upper case": lambda text, _: text.upper(),
    "lower case": lambda text, _: text.lower(),
    "empty lines": lambda text, _: "\n" + text.replace("\n", "\n\n"),
    "empty rows": lambda text, own: text.replace("\n", f"\n{own * 3}\n"),
    "tabs": lambda text, own: text.replace(own, "\t"),
    "semicolons": lambda text, own: text.replace(own, ";" if own != " " else "  "),
    "decimal commas": lambda text, own: text.replace(",", ";").replace(".", ","),
    "end of file": lambda text, _: "\ufeff" + text + "\x1a",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", TEXTS)
def test_every_reader_takes_every_form(load, name, form):
    expected, found = load(TEXTS[name][0], name), load(FORMS[form](*TEXTS[name]), name)
    for ours, theirs in zip(expected, found, strict=True):
        assert (ours.fps, ours.up) == (theirs.fps, theirs.up)
        same(theirs.joints, ours.joints)
