"""GestureClassifier."""

import copy
from dataclasses import replace
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from poseseek._blas import blas_threads
from poseseek._checks import one_of, thread_count
from poseseek._core import classify as _core
from poseseek._progress import Progress, part_of
from poseseek.classify.base import ClipClassifier
from poseseek.classify.gesture import parts
from poseseek.classify.gesture.calibration import class_gains, learn_calibration
from poseseek.classify.gesture.ridge import Indices, held_out_order
from poseseek.classify.gesture.scorer import Scorer, Settings, blas_threads_for
from poseseek.classify.inputs import Clips, Floats
from poseseek.classify.orders import description_of_orders
from poseseek.description import Description, header, setup_like, write_export
from poseseek.model_file import Arrays, stored
from poseseek.pose import Setup, Skeleton

MOST_JOINTS = 1000
_MOST_CLIPS_IN_MEMORY = 6000


class GestureClassifier(ClipClassifier):
    """Classifies clips of any skeleton, 2D or 3D, with nothing to tune. See docs/classify.md.

    Gaussian embeddings and pooled random filters of a clip's poses and motion feed a ridge
    regression, whose scores a small kernel ridge corrects and calibrates.

    Args:
        skeleton: the joints to use, needed if X holds plain arrays; by default the first clip's.
        view: "any" makes the camera's side matter as little as it can, "fixed" keeps the camera's
            left and right, and "auto" is "fixed" for a hand and "any" for all else.
        up: the up axis of plain arrays; by default the first training clip's.
        random_state: the seed; None draws a new one at each fit.
        threads: by default POSESEEK_THREADS, or every core.
        verbose: show a progress bar on standard error while fitting.

    Attributes:
        classes_, skeleton_, dimensions_: what it was fitted on.
        up_, fps_: what plain arrays are taken to have.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)] * 2)
        >>> clips = [take.clip(gesture) for gesture in take.gestures]
        >>> model = ps.GestureClassifier().fit(clips[:2], ["wave", "kick"])
        >>> model.predict(clips[2:]).tolist()
        ['wave', 'kick']
    """

    _batch = 1024

    def __init__(
        self,
        skeleton: Skeleton | str | None = None,
        *,
        view: Literal["auto", "any", "fixed"] = "auto",
        up: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            skeleton, up=up, random_state=random_state, threads=threads, verbose=verbose
        )
        self.view = view

    def _fit(
        self, clips: Clips, targets: NDArray[np.intp], rng: np.random.Generator, progress: Progress
    ) -> None:
        view = one_of(self.view, "view", ("auto", "any", "fixed"))
        joints, threads = len(clips.skeleton.joints), thread_count(self.threads)
        if joints > MOST_JOINTS:
            raise ValueError(f"a skeleton may have up to {MOST_JOINTS} joints, got {joints}")
        for batch in clips.batches(self._batch):  # names a bad clip before they are shuffled
            batch.check_values(threads)
        any_view = view == "any" or (view == "auto" and clips.skeleton.kind != "hand")
        counts = np.bincount(targets)
        settings = Settings(
            class_gains(counts), any_view, len(clips) <= _MOST_CLIPS_IN_MEMORY, threads
        )
        fitting = part_of(progress, 0, 0.9)
        if shown := parts.learnable_parts(clips):
            arrays, held, scores = self._fit_parts(clips, targets, shown, settings, rng, fitting)
        else:
            scorer = Scorer(joints, self._batch)
            held, scores = scorer.fit(clips, targets, settings, rng, fitting)
            arrays = scorer.arrays
        with blas_threads(blas_threads_for(clips)):
            self._restore(arrays | learn_calibration(scores, targets[held], counts))

    def _fit_parts(
        self,
        clips: Clips,
        targets: Indices,
        shown: list[tuple[parts.Part, NDArray[np.bool_]]],
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress,
    ) -> tuple[dict[str, NDArray[Any]], Indices, Floats]:
        """What the parts learned, the clips that all of them held out, and their blended scores."""
        arrays: dict[str, NDArray[Any]] = {}
        classes = len(self.classes_)
        seen = np.array([each for _, each in shown])
        parts.require_a_part_in_each_clip(seen, clips.first)
        scores, is_held = np.zeros((*seen.shape, classes), np.float32), ~seen
        for number, (part, chosen) in enumerate(shown):
            own = replace(parts.cut_out(clips, part.places)[0], skeleton=part.skeleton)
            # A hand in a picture cannot be turned to face one way.
            any_view = settings.any_view and not (part.side and clips.dimensions == 2)
            scorer = Scorer(len(part.places), self._batch)
            held, own_scores = scorer.fit(
                own,
                targets[chosen],
                settings._replace(any_view=any_view),
                copy.deepcopy(rng),  # each draws what it would alone, and holds out the same clips
                part_of(progress, number / len(shown), 1 / len(shown)),
            )
            held = np.flatnonzero(chosen)[held]
            scores[number, held], is_held[number, held] = own_scores, True
            learned = scorer.arrays | {"places": part.places}
            arrays |= {f"part{number}/{name}": array for name, array in learned.items()}
        held = held_out_order(targets, rng)
        held = held[is_held[:, held].all(axis=0)]
        scores, seen = scores[:, held], seen[:, held]
        wanted = np.eye(classes, dtype=np.float32)[targets[held]]
        prior = parts.prior_shares(clips, [part.side for part, _ in shown])
        arrays["shares"] = parts.learn_shares(scores, seen, wanted, prior)
        return arrays, held, _core.blended(scores, seen, arrays["shares"])

    def _features(self, clips: Clips) -> Floats:
        """Those of several parts stand side by side, and are 0 where a part is out of view."""
        threads, rows, seen = thread_count(self.threads), [], []
        if "shares" not in self._arrays:
            return self._scorers[0].features(clips, threads)
        clips.check_values(threads)  # before the clips are cut into parts
        for number, scorer in enumerate(self._scorers):
            own, shown = parts.cut_out(clips, self._arrays[f"part{number}/places"])
            found = scorer.features(own, threads)
            rows.append(np.zeros((len(clips), found.shape[1]), np.float32))
            rows[-1][shown] = found * np.sqrt(self._arrays["shares"][number])
            seen.append(shown)
        parts.require_a_part_in_each_clip(np.array(seen), clips.first)
        return np.hstack(rows)

    def _logits(self, clips: Clips) -> Floats:
        return self._native.logits(clips.views, clips.first, thread_count(self.threads))

    def _description(self) -> Description:
        arrays = self._arrays
        return {
            "parts": [{"places": [], **scorer.arrays} for scorer in self._scorers],
            "shares": arrays.get("shares", 1),
            **{name: arrays[name].T for name in ("landmarks", "corrections")},
            **{name: arrays[name] for name in ("scarce", "gamma", "sharpness")},
        }

    def export(self, path: str | PathLike[str], *, up: str | None = None) -> None:
        """Write a file for the C library, as `poseseek.export` describes.

        It reads clips on `skeleton_`, whose up axis is by default `up_`.
        """
        self._check_fitted()
        usual = Setup(self.skeleton_, self.dimensions_, self.up_, self.fps_)
        own = header("classifier", setup_like(usual, None, None, up), self.classes_)
        orders = description_of_orders(self.skeleton_)
        write_export(path, own | {"fitted": self._description(), "orders": orders})

    def _state(self) -> Arrays:
        return self._arrays

    def _restore(self, arrays: Arrays) -> None:
        """Only a model of several parts has "shares", and arrays under "part0/" and so on."""
        self._arrays = {name: stored(arrays, name, *array.shape) for name, array in arrays.items()}
        classes, joints = len(self.classes_), len(self.skeleton_.joints)
        if "shares" not in arrays:
            self._scorers = [Scorer(joints, self._batch).restore(self._arrays, classes)]
        else:
            shares, self._scorers = stored(arrays, "shares", None), []
            if (shares <= 0).any() or not np.isclose(shares.sum(), 1):
                raise ValueError("shares must be positive and add up to 1")
            for prefix in (f"part{number}/" for number in range(len(shares))):
                own = {n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)}
                places = stored(own, "places", None)
                if places.dtype.kind != "i" or not np.isin(places, range(joints)).all():
                    raise ValueError("places must be those of the skeleton's joints")
                self._scorers.append(Scorer(len(places), self._batch).restore(own, classes))
        landmarks = len(stored(arrays, "landmarks", None, classes))
        for name, shape in {
            "corrections": (landmarks, classes),
            "gamma": (),
            "sharpness": (),
        }.items():
            stored(arrays, name, *shape)
        # A model of release 0.1.0 has no such array, and treats every class alike.
        scarce = stored({"scarce": np.zeros(classes, bool), **arrays}, "scarce", classes) != 0
        if scarce.all():
            raise ValueError("not every class can be scarce")
        self._arrays["scarce"] = scarce
        self._native = _core.Classifier(self._description(), joints)

    def __getstate__(self) -> dict[str, Any]:
        native = "_scorers", "_native"
        return {key: value for key, value in super().__getstate__().items() if key not in native}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_arrays" in state:
            self._restore(self._arrays)
