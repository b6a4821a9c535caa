from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray

class GapWithoutCost(ValueError): ...

def bd_descriptor(
    joints: FloatArray, bones: ArrayLike, axis: int, sign: int, full: bool, threads: int
) -> FloatArray: ...
def resample(x: FloatArray, length: int, linear: bool, threads: int) -> FloatArray: ...
def ps_distance(a: FloatArray, b: FloatArray, threads: int) -> float: ...
def pyramid_profile(
    query: FloatArray,
    series: FloatArray,
    weights: ArrayLike,
    missing_costs: ArrayLike,
    lengths: Sequence[int],
    linear: bool,
    threads: int,
) -> FloatArray: ...
def elastic_profile(
    query: FloatArray,
    series: FloatArray,
    weights: ArrayLike,
    missing_costs: ArrayLike,
    times: ArrayLike,
    shortest: int,
    longest: int,
    penalty: float,
    with_starts: bool,
    threads: int,
) -> tuple[FloatArray, NDArray[np.int64]]: ...
