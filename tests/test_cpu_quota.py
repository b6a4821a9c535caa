"""A container's CPU quota, read from a /proc and a /sys that each test writes."""

import pytest

from poseseek._core.runtime import cpu_quota, usable_cpus

OTHER_MOUNTS = (
    "21 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
    "30 21 0:27 / /sys/cpuset rw - cgroup cgroup rw,cpuset\n"
)


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
def container(request, tmp_path):
    """Gives the root of a system with quotas, in CPUs or None, by the folder below the mount."""

    def write(group, quotas, mounted="/", folder="sys/fs/cgroup", period=100_000):
        if request.param == 1:  # beside an unused version 2, as systemd mounts them
            kind = "cgroup cgroup rw,cpu,cpuacct\n32 21 0:29 / /sys/v2 rw - cgroup2 none rw"
            groups = f"5:cpuset:/other\n4:cpu,cpuacct:{group}\n0::/other\n"
        else:
            kind, groups = "cgroup2 cgroup2 rw,nsdelegate", f"0::{group}\n"
        escaped = folder.replace(" ", r"\040")
        mount = f"31 21 0:28 {mounted} /{escaped} ro shared:9 master:2 - {kind}\n"
        files = {"proc/self/cgroup": groups, "proc/self/mountinfo": OTHER_MOUNTS + mount}
        for below, cpus in quotas.items():
            quota = cpus and round(cpus * period)
            if request.param == 1:
                files[f"{folder}/{below}/cpu.cfs_quota_us"] = f"{quota or -1}\n"
                files[f"{folder}/{below}/cpu.cfs_period_us"] = f"{period}\n"
            else:
                files[f"{folder}/{below}/cpu.max"] = f"{quota or 'max'} {period}\n"
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return str(tmp_path)

    return write


@pytest.mark.parametrize("period", [100_000, 20_000])
@pytest.mark.parametrize(
    ("cpus", "expected"), [(0.05, 1), (1, 1), (1.01, 2), (2.5, 3), (64, 64), (None, None)]
)
def test_a_fraction_is_rounded_up(container, cpus, expected, period):
    assert cpu_quota(container("/", {"": cpus}, period=period)) == expected


@pytest.mark.parametrize("quotas", [(3, 8, None), (None, 3, 8), (8, None, 3), (None, 3, None)])
def test_the_least_of_nested_groups_counts(container, quotas):
    nested = dict(zip(["", "pod", "pod/app"], quotas, strict=True))
    assert cpu_quota(container("/pod/app", nested | {"other": 1, "pod/app/child": 1})) == 3


def test_a_mount_may_show_only_the_containers_own_group(container):
    quotas = {"": 6, "worker": 4, "docker/abc": 1}
    assert cpu_quota(container("/docker/abc", quotas, mounted="/docker/abc")) == 6
    assert cpu_quota(container("/docker/abc/worker", quotas, mounted="/docker/abc")) == 4


@pytest.mark.parametrize(("group", "mounted"), [("/abcd", "/abc"), ("/../x", "/"), ("/", "/abc")])
def test_the_quota_of_another_group_does_not_count(container, group, mounted):
    assert cpu_quota(container(group, {"": 1}, mounted=mounted)) is None


def test_names_may_hold_spaces_and_colons(container):
    assert cpu_quota(container("/a:b c", {"a:b c": 2}, folder="my groups")) == 2


@pytest.mark.parametrize("text", ["", "nonsense", "0 0", "::\n - \n\\"])
@pytest.mark.parametrize("damaged", ["proc/self/cgroup", "proc/self/mountinfo", "sys/**/cpu.*"])
def test_files_that_make_no_sense_set_no_limit(container, tmp_path, damaged, text):
    root = container("/", {"": 1})
    for path in tmp_path.glob(damaged):
        path.write_text(text)
    assert cpu_quota(root) is None


def test_a_quota_only_ever_lowers_the_cpus(container, tmp_path):
    without = usable_cpus(str(tmp_path))
    assert usable_cpus(container("/", {"": 0.5})) == 1
    assert usable_cpus(container("/", {"": without + 5})) == without
