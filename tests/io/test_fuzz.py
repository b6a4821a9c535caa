"""Damaged files either load or get a ValueError that names them: no other error, and no warning."""

import json
import os
import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import poseseek as ps
from poseseek.io import describe
from poseseek.io.text import Line, parse_rows
from tests.io import bodies, test_capture, test_people, test_tables

ROUNDS = int(os.environ.get("POSESEEK_FUZZ_ROUNDS", 150))
TOKENS = [
    *b"0 -1 1e308 -1e39 1e-320 99999999999999999999 65536 nan inf".split(),
    *b'null true "" "x" [] {} [[]]'.split(),
    *(bytes([byte]) for byte in b'\0\xff\n\r\t ,;"#{}[].-'),
    b"",
]
HAND = [test_people.dictionaries(pose[:21]) for pose in test_people.BODY[:2]]
POSE = bodies.walker(frames=3, pixels=True)
TEXTS = {
    "a.bvh": test_capture.bvh_text(),
    "a.trc": bodies.trc_text(test_capture.POINTS, test_capture.MARKERS),
    "a.skeleton": bodies.ntu_text([{}, {"7": bodies.walker("kinect25", 1)[0]}, {}]),
    "bare.txt": bodies.delimited(POSE.reshape(3, -1).tolist(), " "),
    "wide.csv": "time,person,a_x,a_y,a_c,b_x,b_y,b_c\n"
    "0,p,1,2,1,3,4,1\n0,q,5,6,1,7,8,1\n0.1,p,1,2,1,3,5,0\n0.4,p,1,2,1,3,5,1\n",
    "long.csv": "frame,time,joint,x,y\n0,0,a,1,2\n0,0,b,3,4\n1,40,a,1,2\n1,40,a,9,9\n3,120,b,3,5\n",
    "named.csv": test_tables.CLEAN[:1500],
    "dlc.csv": "scorer,s,s,s,s\nindividuals,a,a,a,a\nbodyparts,n,n,t,t\ncoords,x,y,x,y\n"
    "0,1,2,3,4\n1,1,2,3,5\n",
    "coco.json": json.dumps(
        [
            {"image_id": f"{i // 2}.jpg", "keypoints": [1, 2, 1, 9 * i, 4, 1], "idx": i % 2 + 4}
            for i in range(4)
        ]
    ),
    "openpose.json": json.dumps(
        [{"people": [{"person_id": [-1], "pose_keypoints_2d": [1, 2, 1, 3, 4, 1]}] * 2}] * 2
    ),
    "mmpose.json": json.dumps(
        {
            "meta_info": {"keypoint_id2name": {"0": "a", "1": "b"}, "skeleton_links": [[0, 1]]},
            "instance_info": [
                {
                    "frame_id": i,
                    "instances": [{"keypoints": [[1, 2], [3, 4]], "keypoint_scores": [1, 1]}],
                }
                for i in range(3)
            ],
        }
    ),
    "ultralytics.json": json.dumps([[], *[[test_people.detection(POSE[0, :2], track_id=3)]] * 2]),
    "hand.json": json.dumps(
        {
            "fps": 9,
            "frames": [{"frame": i, "time": i / 9, "landmarks": [h]} for i, h in enumerate(HAND)],
        }
    ),
    "lists.json": json.dumps([[[1, 2], [3, 4]], None, [[1, 2], [3, 5]]]),
}


def mutated(data, rng):
    pieces = re.findall(rb'[\w.\-]{1,12}|"[^"]{0,30}"|.', data, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        # Headers decide the most, so they are hit the most.
        at = int(len(pieces) * rng.random() ** rng.choice([1, 3]))
        other = rng.randrange(len(pieces) + 1)
        kind = rng.randrange(8)
        if kind == 0:
            del pieces[at:]
        elif kind == 1:
            pieces[at:at] = pieces[other : other + 30]
        elif kind == 2:
            del pieces[at : at + rng.randrange(30)]
        else:
            pieces[at : at + 1] = [rng.choice(TOKENS) if kind < 7 else rng.randbytes(2)]
    return b"".join(pieces)


def survives(path, data, rounds=ROUNDS):
    path.write_bytes(data)
    survives_damage(path, lambda rng: path.write_bytes(mutated(data, rng)), rounds)


def survives_damage(path, damage, rounds=ROUNDS):
    """`path` holds a sound file, which `damage(rng)` replaces with a damaged copy."""
    assert describe(path).people
    rng, errors = random.Random(path.name), []
    for _ in range(rounds):
        damage(rng)
        try:
            describe(path)
        except ValueError as error:
            errors.append(str(error))
    assert errors
    assert all(error.startswith(f"{path}: ") for error in errors)


@pytest.mark.parametrize("name", TEXTS)
def test_text_formats(tmp_path, name):
    survives(tmp_path / name, TEXTS[name].encode())


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", POSE)
    ps.save(tmp_path / "a.npz", ps.PoseSequence(POSE, "coco17"))
    for path in (tmp_path / "a.npy", tmp_path / "a.npz"):
        survives(path, path.read_bytes())


@pytest.mark.parametrize(
    ("name", "module"), [("c3d/trcreader_03.c3d", "c3d"), ("pose/mediapipe.pose", "pose_format")]
)
def test_binary_formats(samples_dir, tmp_path, name, module):
    pytest.importorskip(module)
    survives(tmp_path / name.partition("/")[2], (samples_dir / name).read_bytes()[:12_000])


@given(
    st.lists(st.lists(st.floats(allow_infinity=False), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t "),
)
def test_numbers_are_parsed_exactly(rows, delimiter):
    text = "\n".join(delimiter.join(map(repr, row)) for row in rows)
    text = text.replace(".", ",") if delimiter == ";" else text
    np.testing.assert_array_equal(parse_rows(text, Line(1, "", 0), delimiter, "nnn").values, rows)


def test_short_rows_cannot_ask_for_unbounded_memory(monkeypatch):
    monkeypatch.setattr("poseseek.io.limits.MAX_PADDING_VALUES", 10_000)
    with pytest.raises(ValueError, match="far fewer than 1000 cells"):
        parse_rows("1\n" * 1000, Line(1, "", 0), ",", "n" * 1000)
