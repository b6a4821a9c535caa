"""The C library through ctypes, declared as in cpp/capi/include/poseseek.h."""

import ctypes
from ctypes import POINTER, Structure, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p

import numpy as np


class Info(Structure):
    _fields_ = (
        ("kind", c_int),
        *((name, c_size_t) for name in ("joints", "dimensions", "labels")),
        ("fps", c_double),
        ("up", c_char_p),
        *((name, POINTER(c_char_p)) for name in ("joint_names", "label_names")),
    )


class Event(Structure):
    _fields_ = (
        ("label", c_size_t),
        *((name, c_int64) for name in ("start", "stop", "reported")),
        *((name, c_double) for name in ("start_time", "stop_time", "probability")),
        *((name, c_double) for name in ("distance", "speed", "coverage")),
        ("mirrored", c_int),
    )


class EventList(Structure):
    _fields_ = (("first", POINTER(Event)), ("count", c_size_t))


class CError(Exception):
    """Its arguments are the status and the message."""


def _pointer(array):
    return None if array is None else array.ctypes.data_as(c_void_p)


def _frames(joints):
    return _pointer(np.ascontiguousarray(joints, np.float32)), c_size_t(len(joints))


class Model:
    """A loaded export, with one stream if it is a spotter or a detector."""

    def __init__(self, library, path):
        self._library = ctypes.CDLL(str(library))
        self._model, self._stream = c_void_p(), c_void_p()
        self._library.poseseek_last_error.restype = c_char_p
        self._library.poseseek_model_info.restype = POINTER(Info)
        self._call("load", str(path).encode(), byref(self._model))
        self.info = self._library.poseseek_model_info(self._model).contents
        self.labels = [name.decode() for name in self.info.label_names[: self.info.labels]]
        if self.info.kind < 2:
            self._call("stream_new", self._model, byref(self._stream))

    def __del__(self):
        self._library.poseseek_stream_free(self._stream)
        self._library.poseseek_model_free(self._model)

    def _call(self, name, *arguments):
        if status := getattr(self._library, f"poseseek_{name}")(*arguments):
            raise CError(status, self._library.poseseek_last_error().decode())

    def _listed(self, events):
        rows = [{name: getattr(each, name) for name, _ in Event._fields_} for each in events]
        return [row | {"label": self.labels[row["label"]]} for row in rows]

    def _events(self, name, *arguments):
        """Those that ended, those that began, and those that go on."""
        self._call(name, self._stream, *arguments, lists := (EventList * 3)())
        return [self._listed(each.first[: each.count]) for each in lists]

    def push(self, joints, times):
        return self._events("push", *_frames(joints), _pointer(times))

    def flush(self):
        return self._events("flush")

    def frame_probabilities(self, joints):
        found = np.empty((len(joints), len(self.labels)), np.float32)
        self._call("frame_probabilities", self._model, *_frames(joints), _pointer(found))
        return found

    def classify(self, joints, fps):
        found = np.empty(len(self.labels), np.float32)
        self._call("classify", self._model, *_frames(joints), c_double(fps), _pointer(found))
        return found

    def search(self, joints, most):
        found, count = (Event * most)(), c_size_t()
        self._call("search", self._model, *_frames(joints), found, c_size_t(most), byref(count))
        return self._listed(found[: count.value])
