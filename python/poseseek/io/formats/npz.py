"""NumPy archives: the ones that `save` writes, and other programs'."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import positive_number
from poseseek.io import limits
from poseseek.io.errors import is_fault_of_file
from poseseek.io.formats.arrays import from_array
from poseseek.io.meaning.arrangement import could_be_joints
from poseseek.io.meaning.fields import ROTATIONS
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.saving import VERSION, track_key
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.axes import checked_up

_JOINT_KEYS = ("joints", "keypoints", "positions", "landmarks", "points", "poses", "data")
# SMPL and its relatives store rotations under these names, beside a body's shape and its path.
_ROTATION_KEYS = {"poses", "pose", "body_pose", "pose_body", "fullpose", "thetas", "smpl_poses"}
_BODY_MODEL_KEYS = {"betas", "trans", "transl", "global_orient", "root_orient", "smpl_trans"}
_DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    RuntimeError,
    TokenError,
    SyntaxError,
    TypeError,
    IndexError,
)
_FPS_KEYS = ("fps", "frame_rate", "framerate", "mocap_framerate")


class _Archive:
    """Arrays by name. Their declared sizes are checked before anything is allocated."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self._archive = archive
        self._most = limits.unpacked_bytes(size)
        self.names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
        self.is_own = "poseseek_version" in self.names

    def shape(self, name: str) -> tuple[int, ...]:
        npy: Any = np.lib.format
        with self._archive.open(f"{name}.npy") as file:
            is_first = npy.read_magic(file) == (1, 0)
            header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, _, dtype = header(file)
        held = min(self._archive.getinfo(f"{name}.npy").file_size, self._most)
        if not dtype.hasobject and math.prod(shape) * max(dtype.itemsize, 1) > held:
            raise ValueError(f"{name!r} declares the shape {shape} but holds {held} bytes")
        return tuple(shape)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.names:
            raise ValueError(f"expected an array named {name!r}, got {', '.join(self.names)}")
        self.shape(name)
        with self._archive.open(f"{name}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    def texts(self, name: str) -> list[str]:
        return [str(text) for text in self[name].astype(str).ravel()]


def _read_own(archive: _Archive) -> Parsed:
    version = archive["poseseek_version"].item()
    if version != VERSION:
        raise ValueError(f"expected format version {VERSION}, got {version}: upgrade poseseek")
    name = archive.texts("skeleton")[0] or None
    kind: Any = archive.texts("kind")[0] if "kind" in archive.names else None
    joints, bones = archive.texts("joint_names"), archive["bones"].tolist()
    in_file = archive.texts("joint_labels") if "joint_labels" in archive.names else None
    skeleton = Skeleton(joints, bones, name=name, kind=kind, labels=in_file)
    labels = archive.texts("people")
    tracks = {
        label or "0": PoseSequence(archive[track_key(i)], skeleton, up="+y").joints
        for i, label in enumerate(labels)
    }
    return Parsed(tracks, skeleton, person=labels[0] or None, is_exact=True)


def _read_foreign(archive: _Archive, hints: Hints) -> Parsed:
    key = hints.key or next((key for key in _JOINT_KEYS if key in archive.names), None)
    if key is None:
        ranks = {name: len(archive.shape(name)) for name in archive.names}
        fitting = [name for name in ranks if ranks[name] >= 2]
        fitting = [name for name in fitting if ranks[name] > 2] or fitting
        if len(fitting) != 1:
            raise ValueError(
                f"expected one array of joints, got {', '.join(archive.names) or 'none'}: "
                "choose with key= or --key"
            )
        key = fitting[0]
    if key.lower() in _ROTATION_KEYS and not _BODY_MODEL_KEYS.isdisjoint(archive.names):
        raise ValueError(f"{key!r} {ROTATIONS}")
    parsed = from_array(archive[key], hints)
    if "joint_names" in archive.names:
        parsed.points = archive.texts("joint_names")
    elif "skeleton" in archive.names and not archive.shape("skeleton") and not hints.skeleton:
        parsed.points = Skeleton.preset(archive.texts("skeleton")[0])
    return parsed


@contextmanager
def _opened(path: Path) -> Iterator[_Archive]:
    try:
        with zipfile.ZipFile(path) as file:
            yield _Archive(file, path.stat().st_size)
    except _DAMAGED as error:
        if isinstance(error, OSError) and not is_fault_of_file(error):
            raise
        raise ValueError(f"expected a whole .npz file of poses: {error}") from None


def holds_poses(path: Path) -> bool:
    with _opened(path) as archive:
        shapes = map(archive.shape, archive.names)
        return archive.is_own or any(map(could_be_joints, shapes))


def read(path: Path, hints: Hints) -> Parsed:
    with _opened(path) as archive:
        parsed = _read_own(archive) if archive.is_own else _read_foreign(archive, hints)
        if key := next((key for key in _FPS_KEYS if key in archive.names), None):
            parsed.fps = positive_number(archive[key].item(), key)
        if "up" in archive.names:
            parsed.up, parsed.up_is = checked_up(archive.texts("up")[0], 3), "certain"
        return parsed


FORMATS = [Format("npz", read, (".npz",), holds_poses, is_size_limited=False)]
