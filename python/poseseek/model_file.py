"""The model file: an uncompressed zip of `model.json` and one `.npy` per array. No pickle."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.files import FileKind, starts_with, whole_file

Arrays = Mapping[str, NDArray[Any]]

FORMAT = "poseseek-classifier"
# Version 2 adds models of several parts, and channels that readers of version 1 do not measure.
VERSION = 2
_HEADER = "model.json"
# How a model's file starts: a zip's local header, which ends with the first member's name.
_OPENING = rb"(?s)PK\x03\x04.{26}model\.json"
MODEL = FileKind("a model", (".psm", ".zip", ".npz"), starts_with(_OPENING), needs_ending=False)


def write_model(path: Path, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Replace the file in one step, so that a failure leaves an earlier model as it was."""
    with whole_file(path, MODEL) as partial, zipfile.ZipFile(partial, "x") as archive:
        text = json.dumps({"format": FORMAT, "version": VERSION, **header}, indent=1)
        # ZipInfo's fixed date makes equal models equal files.
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def damaged(path: Path, cause: Exception) -> ValueError:
    detail = f"{cause} is missing" if isinstance(cause, KeyError) else cause
    return ValueError(f"{path} is damaged or is not a poseseek model: {detail}")


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reading it whole checks its CRC; being uncompressed, it cannot outgrow the file."""
    if name not in archive.namelist():
        raise KeyError(name)
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.read(name)


def read_model(path: Path) -> tuple[dict[str, Any], Arrays]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header = json.loads(_member(archive, _HEADER))
                if header["format"] != FORMAT:
                    raise ValueError(f"its format is {header['format']!r}")
                if header["version"] <= VERSION:
                    return header, {
                        name.removesuffix(".npy"): np.lib.format.read_array(
                            io.BytesIO(_member(archive, name)), allow_pickle=False
                        )
                        for name in archive.namelist()
                        if name != _HEADER
                    }
        except Exception as error:  # zipfile, json and NumPy raise a dozen types between them
            raise damaged(path, error) from error
    raise ValueError(
        f"{path} has format version {header['version']}, and this poseseek reads up to "
        f"{VERSION}: upgrade poseseek"
    )


def stored(arrays: Arrays, name: str, *shape: int | None) -> NDArray[Any]:
    """A saved array, checked to be finite and of a shape in which None is any length."""
    array = arrays[name]
    if array.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    if array.dtype.kind not in "fiub" or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers")
    return array
