"""The array kernels of search beside NumPy, SciPy, Numba and STUMPY."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks import collection, peers
from benchmarks.conftest import best_time
from poseseek import Skeleton, kernels, runtime

BONES = np.array(Skeleton.preset("kinect20").bones)
# The peers work stretch by stretch, so their rate on this many frames is their rate on more.
PEER_FRAMES = 200_000


@pytest.fixture(scope="module")
def joints(motion):
    return collection.one_long(motion[2], 10_000_000)


@pytest.fixture(scope="module")
def features(joints):
    return kernels.bd_descriptor(joints, BONES)


def query_of(motion, rows):
    return kernels.bd_descriptor(motion[1].joints[300 : 300 + rows], BONES)


def on_avx2(call):
    if "avx2" not in runtime.available_isas():
        return float("nan")
    with runtime.use_isa("avx2"):
        return best_time(call)


@pytest.mark.parametrize("frames", [10_000, 1_000_000, 10_000_000])
@pytest.mark.parametrize("rows", [10, 30, 200])
def test_pyramid_profile(race, report, motion, features, threads, rows, frames):
    query, series = query_of(motion, rows), features[:frames]
    part = series[:PEER_FRAMES]
    assert_allclose(
        kernels.pyramid_profile(query, part), peers.scipy_pyramid(query, part), atol=1e-5
    )

    def ours():
        return kernels.pyramid_profile(query, series)

    seconds = race(ours, scipy=lambda: peers.scipy_pyramid(query, part, threads))
    rate, peer = frames / seconds["ours"] / 1e6, len(part) / seconds["scipy"] / 1e6
    report(
        f"pyramid_profile, 9 scales, float32, M frames/s ({motion[0]})",
        threads=threads, query=rows, frames=frames, poseseek=rate, SciPy=peer, ratio=rate / peer,
        ratio_on_AVX2=frames / on_avx2(ours) / 1e6 / peer,
    )  # fmt: skip


LAYOUTS = {
    "packed": lambda x: x,
    "x[:, bones]": lambda x: x[:, np.arange(x.shape[1])],
    "Fortran order": np.asfortranarray,
    "two values of three": lambda x: np.concatenate([x, x[..., :1]], 2)[..., :2],
    "every other frame": lambda x: np.repeat(x, 2, 0)[::2],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pyramid_profile_in_any_layout(race, report, motion, features, layout):
    query, packed = query_of(motion, 30), features[:500_000]
    series, profile = LAYOUTS[layout](packed), partial(kernels.pyramid_profile, query, threads=1)
    seconds = race(
        lambda: profile(series),
        packed=lambda: profile(packed),
        scipy=lambda: peers.scipy_pyramid(query, series[:50_000]),
    )
    report(
        "pyramid_profile by the series' layout, query of 30, one thread",
        layout=layout,
        share_of_packed_speed=seconds["packed"] / seconds["ours"],
        ratio_to_SciPy=10 * seconds["scipy"] / seconds["ours"],
    )


def test_pyramid_profile_beside_other_peers(race, report, motion, features, threads):
    pytest.importorskip("stumpy")
    query, series = query_of(motion, 30), features[:100_000]
    by_feature = [np.ascontiguousarray(peers.flat(each).T, float) for each in (query, series)]
    profile = kernels.pyramid_profile(query, series)
    assert_allclose(profile, peers.numba_pyramid(query, series), atol=1e-5)
    assert_allclose(profile[4, :-29], peers.stumpy_one_scale(*by_feature), atol=1e-5)
    seconds = race(
        lambda: kernels.pyramid_profile(query, series),
        ours_linear=lambda: kernels.pyramid_profile(query, series, interpolation="linear"),
        Numba=lambda: peers.numba_pyramid(query, series, threads),
        STUMPY_one_scale=lambda: peers.stumpy_one_scale(*by_feature, threads),
    )
    rates = {name: len(series) / time / 1e6 for name, time in seconds.items()}
    report("pyramid_profile, query of 30, M frames/s", threads=threads, **rates)


@pytest.mark.parametrize("frames", [10_000, 2_000_000])
@pytest.mark.parametrize("kernel", ["descriptor", "nearest", "linear"])
def test_transforms(race, report, joints, features, threads, kernel, frames):
    if kernel == "descriptor":
        x, arguments, options = joints[:frames], (BONES,), {}
        ours, theirs = kernels.bd_descriptor, peers.numpy_descriptor
    else:
        x, arguments, options = features[:frames], (frames * 5 // 4,), {"interpolation": kernel}
        ours, theirs = kernels.resample, peers.numpy_resample
    result = ours(x, *arguments, **options)
    assert_allclose(result[::97], theirs(x, *arguments, **options)[::97], atol=1e-5)
    # A copy that reads and writes as many bytes in all as the kernel does.
    same_traffic = joints.ravel()[: (x.size + result.size) // 2]
    copiers = threads if frames > 100_000 else 1
    seconds = race(
        lambda: ours(x, *arguments, **options),
        numpy=lambda: theirs(x, *arguments, **options),
        copy=lambda: peers.in_threads(np.copy, np.array_split(same_traffic, copiers), copiers),
    )
    report(
        "Descriptor and resampling, float32 (NumPy has one thread)",
        threads=threads, kernel=kernel, frames=frames,
        M_frames_per_s=frames / seconds["ours"] / 1e6,
        ratio_to_NumPy=seconds["numpy"] / seconds["ours"],
        share_of_copy_speed=seconds["copy"] / seconds["ours"],
    )  # fmt: skip


@pytest.mark.parametrize(
    ("rows", "frames"), [(10, 10_000), (30, 10_000), (30, 1_000_000), (200, 1_000_000)]
)
def test_elastic_profile(race, report, motion, features, threads, rows, frames):
    pytest.importorskip("dtaidistance")
    query, series = query_of(motion, rows), features[:frames]
    planted = np.concatenate([series[:500], query, series[500:1000]])
    wide = [peers.flat(each).astype(float) for each in (query, series[: PEER_FRAMES // 4], planted)]
    assert (
        kernels.elastic_profile(query, planted).argmin()
        == peers.dtai_profile(wide[0], wide[2]).argmin()
    )

    def ours():
        return kernels.elastic_profile(query, series)

    seconds = race(ours, peer=lambda: peers.dtai_profile(*wide[:2], threads))
    rate, peer = frames / seconds["ours"] / 1e6, len(wide[1]) / seconds["peer"] / 1e6
    double = best_time(lambda: kernels.elastic_profile(*wide[:2]))
    report(
        f"elastic_profile, 38 features, float32, M frames/s ({motion[0]})",
        threads=threads, query=rows, frames=frames, poseseek=rate, dtaidistance=peer,
        ratio=rate / peer, ratio_in_float64=seconds["peer"] / double,
        ratio_on_AVX2=frames / on_avx2(ours) / 1e6 / peer,
    )  # fmt: skip


@pytest.mark.parametrize("layout", ["float32", "float64", "strided"])
@pytest.mark.parametrize("frames", [7, 333, 100_003])
def test_odd_inputs(report, joints, features, frames, layout):
    def laid_out(array):
        if layout == "strided":
            return np.repeat(array[:frames], 2, axis=2)[..., ::2]
        return array[:frames].astype(layout)

    poses, series, length = laid_out(joints), laid_out(features), frames + 4
    query, other = series[: min(23, frames // 2)].copy(), series[::-1].copy()
    wide = [peers.flat(each).astype(float) for each in (query, series)]
    pairs = {
        "descriptor": (kernels.bd_descriptor, peers.numpy_descriptor, poses, BONES),
        "resample": (
            kernels.resample,
            lambda x, n: peers.numpy_resample(x, n, "nearest"),
            series,
            length,
        ),
        "ps_distance": (
            kernels.ps_distance,
            lambda a, b: np.abs(a - b).sum() / (19 * frames),
            series,
            other,
        ),
        "pyramid": (kernels.pyramid_profile, peers.scipy_pyramid, query, series),
        "elastic": (kernels.elastic_profile, lambda *_: peers.dtai_profile(*wide), query, series),
    }
    ratios = {
        name: best_time(partial(peer, *arguments), 0.03)
        / best_time(partial(ours, *arguments, threads=1), 0.03)
        for name, (ours, peer, *arguments) in pairs.items()
    }
    report(
        "Speed-up over the same peers on odd inputs, one thread",
        frames=frames,
        input=layout,
        **ratios,
    )
