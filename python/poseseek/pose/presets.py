"""The joints and bones of common trackers, named from one vocabulary.

`neck` is the point between the shoulders and `pelvis` the one between the hips, whatever the
tracker calls them. Bones point away from the trunk or the wrist.
"""

from itertools import pairwise
from typing import NamedTuple

FINGERS = ("thumb", "index", "middle", "ring", "little")


class Preset(NamedTuple):
    joints: tuple[str, ...]
    bones: tuple[tuple[str, str], ...]


def _preset(joints: str, *chains: str) -> Preset:
    """Joints in order, and chains of bones. A chain with `*` stands for the left and the right."""
    sided = [
        chain.replace("*", side)
        for chain in chains
        for side in (("left_", "right_") if "*" in chain else ("",))
    ]
    bones = tuple(bone for chain in sided for bone in pairwise(chain.split()))
    return Preset(tuple(joints.split()), bones)


def _side(side: str, joints: str) -> str:
    return " ".join(f"{side}_{joint}" for joint in joints.split())


def _pairs(joints: str) -> str:
    return " ".join(f"left_{joint} right_{joint}" for joint in joints.split())


def _finger(finger: str) -> str:
    return _side(finger, "cmc mcp ip tip" if finger == "thumb" else "mcp pip dip tip")


_FINGER_CHAINS = [_finger(finger) for finger in FINGERS]
_HAND = " ".join(_FINGER_CHAINS)
_WRIST_CHAINS = [f"wrist {chain}" for chain in _FINGER_CHAINS]
_LEAP_CHAINS = ["thumb_mcp thumb_ip thumb_tip", *_FINGER_CHAINS[1:]]

_ARM = "shoulder elbow wrist"
_LEG = "hip knee ankle"
_ARMS = "neck *shoulder *elbow *wrist"
_LEGS = "pelvis *hip *knee *ankle"
_KINECT_LIMBS = " ".join(
    _side(side, limb) for limb in (f"{_ARM} hand", f"{_LEG} foot") for side in ("left", "right")
)
_COCO = "nose " + _pairs(f"eye ear {_ARM} {_LEG}")
_TRUNK_AND_LIMBS = (
    "left_shoulder right_shoulder",
    "left_hip right_hip",
    "*shoulder *elbow *wrist",
    "*shoulder *hip *knee *ankle",
)
_FACE = "nose *eye *ear"
_FOOT = "big_toe small_toe heel"
_BOTH_FEET = f"{_side('left', _FOOT)} {_side('right', _FOOT)}"
_FEET = ("*ankle *big_toe *small_toe", "*ankle *heel")

PRESETS: dict[str, Preset] = {
    "kinect20": _preset(
        f"pelvis spine neck head {_KINECT_LIMBS}",
        "pelvis spine neck head",
        f"{_ARMS} *hand",
        f"{_LEGS} *foot",
    ),
    "kinect25": _preset(
        f"pelvis spine upper_neck head {_KINECT_LIMBS} neck "
        "left_hand_tip left_thumb right_hand_tip right_thumb",
        "pelvis spine neck upper_neck head",
        f"{_ARMS} *hand *hand_tip",
        "*wrist *thumb",
        f"{_LEGS} *foot",
    ),
    "coco17": _preset(_COCO, _FACE, *_TRUNK_AND_LIMBS),
    "h36m17": _preset(
        f"pelvis {_side('right', _LEG)} {_side('left', _LEG)} spine neck nose head "
        f"{_side('left', _ARM)} {_side('right', _ARM)}",
        "pelvis spine neck nose head",
        _ARMS,
        _LEGS,
    ),
    "halpe26": _preset(
        f"{_COCO} head neck pelvis {_pairs(_FOOT)}",
        "pelvis neck head",
        "neck nose",
        _FACE,
        _ARMS,
        _LEGS,
        *_FEET,
    ),
    "body25": _preset(
        f"nose neck {_side('right', _ARM)} {_side('left', _ARM)} pelvis {_side('right', _LEG)} "
        f"{_side('left', _LEG)} right_eye left_eye right_ear left_ear {_BOTH_FEET}",
        "pelvis neck nose",
        _FACE,
        _ARMS,
        _LEGS,
        *_FEET,
    ),
    # The 68 face points carry no bones: they would outweigh the body.
    "wholebody133": _preset(
        f"{_COCO} {_BOTH_FEET} {' '.join(f'face_{point}' for point in range(68))} "
        f"{_side('left', f'hand_root {_HAND}')} {_side('right', f'hand_root {_HAND}')}",
        _FACE,
        *_TRUNK_AND_LIMBS,
        *_FEET,
        *(f"*hand_root *{chain.replace(' ', ' *')}" for chain in _FINGER_CHAINS),
    ),
    "mediapipe33": _preset(
        f"nose {_side('left', 'eye_inner eye eye_outer')} "
        f"{_side('right', 'eye_inner eye eye_outer')} "
        + _pairs(f"ear mouth {_ARM} little index thumb {_LEG} heel foot"),
        _FACE,
        *_TRUNK_AND_LIMBS,
        "*wrist *little",
        "*wrist *index",
        "*wrist *thumb",
        "*ankle *heel",
        "*ankle *foot",
    ),
    "hand21": _preset(f"wrist {_HAND}", *_WRIST_CHAINS),
    "fpha21": _preset(
        " ".join(
            [
                "wrist",
                *(chain.split()[0] for chain in _FINGER_CHAINS),
                *(chain.split(maxsplit=1)[1] for chain in _FINGER_CHAINS),
            ]
        ),
        *_WRIST_CHAINS,
    ),
    "realsense22": _preset(
        f"wrist palm {_HAND}",
        "wrist palm",
        _WRIST_CHAINS[0],
        *(f"palm {chain}" for chain in _FINGER_CHAINS[1:]),
    ),
    "leap20": _preset(
        " ".join(["palm", *_LEAP_CHAINS]), *(f"palm {chain}" for chain in _LEAP_CHAINS)
    ),
}

_RIGHT_AND_LEFT_LIMBS = " ".join(
    _side(side, limb) for limb in (_ARM, _LEG) for side in ("right", "left")
)
_SMPL = (
    f"pelvis {_pairs('hip')} spine {_pairs('knee')} middle_spine {_pairs('ankle')} chest "
    f"{_pairs('foot')} neck {_pairs('collar')} head {_pairs(_ARM)}"
)
_SMPL_CHAINS = (_ARMS, f"{_LEGS} *foot", "pelvis spine chest neck head")

# Orders of joints that `load` recognises and takes as its `skeleton`, but that are no presets.
FILE_LAYOUTS: dict[str, Preset] = {
    "mpi15": _preset(
        f"head neck {_RIGHT_AND_LEFT_LIMBS} chest",
        _ARMS,
        "head neck chest",
        "chest *hip *knee *ankle",
    ),
    "mpii16": _preset(
        f"{_side('right', 'ankle knee hip')} {_side('left', _LEG)} pelvis neck upper_neck head "
        f"{_side('right', 'wrist elbow shoulder')} {_side('left', _ARM)}",
        _ARMS,
        _LEGS,
        "pelvis neck upper_neck head",
    ),
    "body18": _preset(
        f"nose neck {_RIGHT_AND_LEFT_LIMBS} right_eye left_eye right_ear left_ear",
        _ARMS,
        "neck *hip *knee *ankle",
        "neck nose",
        _FACE,
    ),
    "body25b": _preset(
        f"{_COCO} upper_neck head {_BOTH_FEET}",
        "upper_neck head",
        "upper_neck nose",
        _FACE,
        "upper_neck *shoulder *elbow *wrist",
        "left_hip right_hip",
        "*shoulder *hip *knee *ankle *big_toe *small_toe",
        "*ankle *heel",
    ),
    "smpl22": _preset(_SMPL, *_SMPL_CHAINS),
    "smpl24": _preset(f"{_SMPL} {_pairs('hand')}", *_SMPL_CHAINS, "*wrist *hand"),
}
