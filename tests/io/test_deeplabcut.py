"""DeepLabCut's .h5 files, and which HDF5 files in a folder are recordings."""

import pickle
import pickletools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import poseseek as ps
from poseseek.io import describe, find_recordings
from poseseek.io.formats import plain_pickle
from tests.io.bodies import same
from tests.io.stored import MOUSE, PARTS, deeplabcut_frame, same_recording, to_hdf

h5py = pytest.importorskip("h5py")
pandas = pytest.importorskip("pandas")

VARIANTS = {
    "one animal": deeplabcut_frame,
    "several": lambda: deeplabcut_frame(["Ann", "bö", "single"]),
    "one of a project for several": lambda: deeplabcut_frame(["Ann", "single"]),
    "3D": lambda: deeplabcut_frame(fields="xyz"),
    "float32": lambda: deeplabcut_frame().astype(np.float32),
    "frames left out": lambda: deeplabcut_frame().drop([0, 7, 8]),
    "odd names": lambda: deeplabcut_frame(parts=["鼻", "öra", "a\\b", "it's"]),
    "several blocks": lambda: (
        frame := deeplabcut_frame(),
        frame.astype(dict.fromkeys(frame.columns[1::3], np.float32)),
    )[1],
    "labelled": lambda: deeplabcut_frame(fields="xy").rename(index="video/img{}.png".format),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("layout", ["table", "fixed"])
@pytest.mark.parametrize("complevel", [0, 5])
def test_the_same_as_the_csv_file(tmp_path, variant, layout, complevel):
    frame = VARIANTS[variant]()
    frame.to_csv(tmp_path / "a.csv")
    path = to_hdf(frame, tmp_path / "a.h5", format=layout, complevel=complevel)
    same_recording(path, tmp_path / "a.csv")
    same_recording(path, tmp_path / "a.csv", min_confidence=0.9, format="deeplabcut")
    assert describe(path).format == "deeplabcut"
    assert find_recordings(tmp_path) == [tmp_path / "a.csv"]


def test_labelled_images_under_their_folders(tmp_path):
    frame = deeplabcut_frame(fields="xy")
    frame.index = pandas.MultiIndex.from_product([["labeled-data"], ["v"], map(str, range(30))])
    same(ps.load(to_hdf(frame, tmp_path / "a.h5"), fps=1).joints[4:], MOUSE[4:])


@pytest.mark.filterwarnings("ignore:.*pickl")
def test_a_real_file(faults_dir, tmp_path):
    pytest.importorskip("tables")
    path = faults_dir / "real/deeplabcut.h5"
    pandas.read_hdf(path).to_csv(tmp_path / "a.csv")
    same_recording(path, tmp_path / "a.csv")
    assert ps.load(path, fps=30).joints.shape == (2330, 4, 2)


@pytest.mark.parametrize("key", ["tracks", "day/one"])
@pytest.mark.parametrize("layout", ["table", "fixed"])
def test_any_key_and_a_choice_between_keys(tmp_path, key, layout):
    path = to_hdf(deeplabcut_frame(), tmp_path / "a.h5", key, format=layout)
    to_hdf(pandas.DataFrame({"error": [1.5]}), path, "notes")
    assert find_recordings(tmp_path) == [path]
    assert len(ps.load(path, fps=30)) == 30
    to_hdf(deeplabcut_frame()[:9], path, "short")
    with pytest.raises(ValueError, match=r"'short'.*choose one with key="):
        ps.load(path)
    assert len(ps.load(path, fps=30, key="/short")) == 9


@pytest.mark.parametrize("names", [object, "category"])
def test_other_tables_of_poses(tmp_path, names):
    rows = [(i, part, *MOUSE[i, j]) for i in range(30) if i != 4 for j, part in enumerate(PARTS)]
    frame = pandas.DataFrame(rows, columns=["frame", "joint", "x", "y"]).set_index("frame")
    frame.astype({"joint": names}).to_csv(tmp_path / "a.csv")
    path = to_hdf(frame.astype({"joint": names}), tmp_path / "a.h5", format="table")
    same_recording(path, tmp_path / "a.csv")


@pytest.mark.parametrize("layout", ["table", "fixed"])
def test_an_index_of_times(tmp_path, layout):
    times = pandas.date_range("2020-01-01", periods=30, freq="40ms", name="time", tz="UTC")
    titles = [f"{part}_{axis}" for part in PARTS for axis in "xy"]
    frame = pandas.DataFrame(MOUSE.reshape(30, -1), times, titles)
    assert ps.load(to_hdf(frame, tmp_path / "a.h5", format=layout)).fps == 25


def with_pickles(path, change):
    with h5py.File(path, "r+") as file:
        group = file["df_with_missing"]
        for found, name in [
            (group, "info"),
            (group, "non_index_axes"),
            (group["table"], "values_block_0_kind"),
        ]:
            found.attrs[name] = np.bytes_(change(bytes(found.attrs[name])))
    return path


def test_pickles_of_python_2(tmp_path):
    def as_python_2(data):
        starts = [(op.name, text, at) for op, text, at in pickletools.genops(data)]
        ends = [at for _, _, at in starts[1:]] + [len(data)]
        return b"".join(
            f"S{repr(text.encode())[1:]}\n".encode() if name == "UNICODE" else data[at:end]
            for (name, text, at), end in zip(starts, ends, strict=True)
        )

    frame = VARIANTS["odd names"]()
    old = with_pickles(to_hdf(frame, tmp_path / "old.h5", format="table"), as_python_2)
    same_recording(old, to_hdf(frame, tmp_path / "new.h5", format="table"))


@pytest.mark.parametrize("protocol", [0, 2, 4])
def test_a_pickle_never_runs(tmp_path, protocol):
    class Hostile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    path = to_hdf(deeplabcut_frame(), tmp_path / "a.h5", format="table")
    with_pickles(path, lambda _: pickle.dumps(Hostile(), protocol))
    assert find_recordings(tmp_path) == [path]
    with pytest.raises(ValueError, match="could run code"):
        ps.load(path)
    assert not (tmp_path / "made").exists()


def test_a_column_of_pickled_objects(tmp_path):
    with pytest.raises(ValueError, match="snout x' holds pickled objects"):
        ps.load(to_hdf(deeplabcut_frame().astype(object), tmp_path / "a.h5"))


@given(
    st.recursive(
        st.none() | st.text() | st.integers(-(10**30), 10**30) | st.floats(allow_nan=False),
        lambda inner: (
            st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner)
        ),
        max_leaves=12,
    )
)
def test_plain_pickles_are_read_as_pickle_reads_them(value):
    assert plain_pickle.loads(pickle.dumps(value, 0)) == value


def test_a_pickle_that_doubles_at_each_level_is_not_walked(tmp_path):
    nested = ()
    for _ in range(90):
        nested = (nested, nested)
    path = to_hdf(deeplabcut_frame(), tmp_path / "a.h5", format="table")
    with pytest.raises(ValueError, match="neither text nor a number"):
        ps.load(with_pickles(path, lambda _: pickle.dumps([(1, [nested])], 0)))
    with pytest.raises(ValueError, match="more than plain lists"):
        plain_pickle.loads(b"(d" + pickle.dumps(nested, 0)[:-1] + b"Ns.")
    with pytest.raises(ValueError, match=r"at most .* bytes in a pickle"):
        plain_pickle.loads(b"N" * 10**7)


@pytest.mark.parametrize("layout", ["table", "fixed"])
def test_a_filter_that_h5py_lacks(tmp_path, layout):
    frame = pandas.concat([deeplabcut_frame()] * 9, ignore_index=True)
    path = to_hdf(frame, tmp_path / "a.h5", format=layout, complevel=5, complib="blosc")
    # Here PyTables may have taught its filters to the HDF5 library that it shares with h5py.
    code = "import sys, poseseek; poseseek.load(sys.argv[1])"
    run = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert "compressed with blosc, which h5py lacks" in run.stderr


def test_a_table_without_rows(tmp_path):
    with pytest.raises(ValueError, match="expected rows of numbers, got none"):
        ps.load(to_hdf(deeplabcut_frame()[:0], tmp_path / "a.h5"))


def test_hdf5_files_in_a_folder(tmp_path):
    with h5py.File(tmp_path / "large.h5", "w") as file:
        file["tracks"] = np.tile(MOUSE.T[None], 1000)
        for name in range(20):
            file[f"other{name}"] = [0]
        file["node_names"], file["track_names"] = PARTS, ["a"]
    with h5py.File(tmp_path / "weights.h5", "w") as file:
        file["layers/track_names"], file["tracks"] = np.zeros(3), np.zeros((5, 5))
        file["layers/loop"] = file["layers"]
    to_hdf(pandas.DataFrame({"error": [1.5]}), tmp_path / "results.h5")
    whole = to_hdf(deeplabcut_frame(), tmp_path / "mouse.h5").read_bytes()
    (tmp_path / "cut.h5").write_bytes(whole[: len(whole) // 2])

    assert [path.stem for path in find_recordings(tmp_path)] == ["cut", "large", "mouse"]
    with pytest.raises(ValueError, match=r"cut\.h5: .*truncated"):
        ps.load(tmp_path / "cut.h5")
    with pytest.raises(ValueError, match=r"weights\.h5: .*it holds 'layers', 'tracks'"):
        ps.load(tmp_path / "weights.h5")


def test_links_to_other_files_are_not_followed(tmp_path):
    to_hdf(deeplabcut_frame(), tmp_path / "other.h5", format="table")
    path = to_hdf(deeplabcut_frame(), tmp_path / "a.h5", format="table")
    with h5py.File(path, "r+") as file:
        del file["df_with_missing/table"]
        file["outside"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/df_with_missing")
        file["df_with_missing/table"] = h5py.SoftLink("/outside/table")
    with pytest.raises(ValueError, match="stored in another file"):
        ps.load(path)
