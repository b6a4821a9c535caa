"""The CSV exports of Vicon, Motive and Captury."""

import numpy as np
import pytest

import poseseek as ps
from tests.io.bodies import delimited, same

EVENTS = "Events\n100\nSubject,Context,Name,Time (s),Description\nAnn,Left,Foot Strike,0.01,\n\n"
DEVICES = (
    "Devices\n1000\n,,Plate - CoP,,,Plate - Force,,\nFrame,Sub Frame,Cx,Cy,Cz,Fx,Fy,Fz\n"
    ",,mm,mm,mm,N,N,N\n" + "1,0,1,2,3,4,5,6\n" * 200 + "\n"
)
MODEL = (
    "Model Outputs\n100\n,,Ann:LHJC,,,Ann:Tilt,,,Ann:Load,,,Ann:LKJC,,\n"
    "Frame,Sub Frame,X,Y,Z,X,Y,Z,X,Y,Z,X,Y,Z\n,,mm,mm,mm,deg,deg,deg,N.mm,N.mm,N.mm,mm,mm,mm\n"
    "1,0,1,2,900,7,7,7,8,8,8,3,4,500\n2,0,1,2,901,7,7,7,8,8,8,3,4,501\n\n"
)
MARKERS = (
    "Trajectories\n100\n,,Ann:LASI,,,,,,Ann:C7,,\nFrame,Sub Frame,X,Y,Z,X',Y',Z',X,Y,Z\n"
    ",,mm,mm,mm,mm/s,mm/s,mm/s,mm,mm,mm\n1,0,1.5,2,900,9,9,9,3,4,1400\n2,0,,,,,,,3,4,1401\n\n"
)
VICON = EVENTS + DEVICES + MODEL + MARKERS


def motive(kinds=("Bone", "Bone Marker", "Marker"), space="Global"):
    names = {"Bone": ["A:Hip", "A:Head"], "Marker": ["A:LASI", "A:C7", "Unlabeled 7"]}
    columns = [
        (kind, name, 1, quantity, axis, place + 1.5 + 9 * (axis == "Y") * place, place + 2)
        for kind in kinds
        for place, name in enumerate(names.get(kind, ["A:LASI", "A:C7"]))
        for quantity in (["Rotation"] * (kind == "Bone") + ["Position"])
        for axis in "XYZ"
    ]
    first = ["Format Version", 1.23, "Capture Frame Rate", 240, "Export Frame Rate", 120]
    margins = ("", "", "", "", "Frame", 0, 1), ("Type", "Name", "ID", "", "Time", 0, 0.008333)
    return delimited(
        [[*first, "Coordinate Space", space], [], *zip(*margins, *columns, strict=True)]
    )


@pytest.fixture
def load(tmp_path):
    def load_text(text):
        (tmp_path / "a.csv").write_text(text)
        assert ps.io.find_recordings(tmp_path) == [tmp_path / "a.csv"]
        [person] = ps.io.describe(tmp_path / "a.csv").people
        return person

    return load_text


@pytest.mark.parametrize("text", [VICON, MARKERS + DEVICES + MODEL, MARKERS])
def test_vicon_s_markers_among_other_sections(load, text):
    loaded = load(text)
    assert (loaded.skeleton.joints, loaded.fps, loaded.up) == (("LASI", "C7"), 100, "+z")
    same(loaded.joints, [[[1.5, 2, 900], [3, 4, 1400]], [[np.nan] * 3, [3, 4, 1401]]])


def test_vicon_without_markers(load):
    same(load(DEVICES + MODEL).joints[0], [[1, 2, 900], [3, 4, 500]])
    with pytest.raises(ValueError, match="none under Events, Devices"):
        load(EVENTS + DEVICES)


def test_errors_in_a_later_section_name_the_file_s_line(load):
    with pytest.raises(ValueError, match=f"line {VICON.count(chr(10)) - 1}, column 11"):
        load(VICON.replace("1401", "oops"))


def test_motive_s_bones_or_else_its_labelled_markers(load):
    loaded = load(motive())
    assert (loaded.skeleton.joints, loaded.fps) == (("pelvis", "head"), 120)
    for text in motive(["Bone Marker", "Marker"]), motive(space="Local"):
        assert load(text).skeleton.joints == ("LASI", "C7")
    with pytest.raises(ValueError, match="relative to its parent"):
        load(motive(["Bone"], "Local"))


@pytest.mark.parametrize(
    ("name", "shape", "fps"),
    [
        ("made/vicon_old", (20, 3), 100),
        ("made/vicon_model", (20, 3), 120),
        ("made/vicon_outputs", (192, 8), 120),
        ("real/vicon_static", (275, 115), 100),
        ("real/motive", (250, 4), 120),
        ("made/motive_skeleton", (192, 21), 30),
        ("made/captury", (20, 5), 30),
    ],
)
def test_reported_files(faults_dir, name, shape, fps):
    [loaded] = ps.io.describe(faults_dir / f"{name}.csv").people
    assert (loaded.joints.shape, loaded.fps) == ((*shape, 3), fps)
