"""Checking a whole index, and rewriting its shards."""

from collections.abc import Callable, Iterator

from poseseek._progress import Progress
from poseseek.index import catalogue, cluster, journal, writer
from poseseek.index.cache import caches_for
from poseseek.index.catalogue import Change, State
from poseseek.index.database import FORMAT_VERSION, Connection
from poseseek.index.errors import DamagedIndexError, catalogue_error
from poseseek.index.files import Folder
from poseseek.index.journal_writer import mismatch_error
from poseseek.index.reader import ShardReader
from poseseek.index.records import Shard
from poseseek.index.store import Labelled, Store


def verify(store: Store, progress: Progress) -> None:
    store.database.close()  # so that no cached page hides what is on the disk
    with store.database.transaction() as sql:
        state = catalogue.read_state(sql)
        found = [line for (line,) in sql.execute("PRAGMA integrity_check(5)") if line != "ok"]
        lines = [" ".join(str(line).split()) for line in found]
        problems = [*catalogue_error(f"the catalogue: {'; '.join(lines)}").problems] * bool(lines)
        problems += _problems(_check_contents, store, sql, state)
    for number, shard in enumerate(state.shards.values()):
        progress(number / len(state.shards))
        problems += _shard_problems(store, shard, state, [suffix for suffix, _, _ in shard.files])
    if problems:
        raise DamagedIndexError(*dict.fromkeys(problems))


def _check_contents(store: Store, sql: Connection, state: State) -> None:
    listed = catalogue.read_contents(sql, state)
    if isinstance(store.files, Folder) and sql.version == FORMAT_VERSION and state.shards:
        logged, is_whole = journal.replay(store.files.read_journal(), state.head)
        if not is_whole or logged.without_the_removed() != listed:
            raise mismatch_error()


def _problems(check: Callable[..., object], *arguments: object) -> tuple[str, ...]:
    try:
        check(*arguments)
    except DamagedIndexError as error:
        return error.problems
    return ()


def _shard_problems(store: Store, shard: Shard, state: State, suffixes: list[str]) -> list[str]:
    reader = ShardReader(store.database, store.files, shard, state)
    problems = list(_problems(lambda: reader.places))
    return problems or [
        line for suffix in suffixes for line in _problems(reader.check_file, suffix)
    ]


def compact(store: Store, threads: int, progress: Progress) -> None:
    """Commits about a shard's worth at a time, so it needs little space and can be stopped."""
    store.upgrade()
    groups = store.retrying(lambda state: list(_groups(store, state)))
    steps = list(cluster.runs(groups, _live_frames, writer.SHARD_FRAMES))
    for number, step in enumerate(steps):
        progress(number / len(steps))
        with store.changing() as change:
            for group in step:
                present = [change.shards[s.name] for s in group if s.name in change.shards]
                _rewrite(store, change, present, threads)
        store.sweep()
    store.sweep()
    store.shorten_journal()


def _live_frames(shards: list[Shard]) -> int:
    return sum(shard.live_frames for shard in shards)


def _groups(store: Store, state: State) -> Iterator[list[Shard]]:
    """Shards that hold removed recordings or lack a sound cache, and small ones to be joined."""

    def is_stale(shard: Shard) -> bool:
        caches = caches_for(shard.setup)
        wanted = [suffix for cache in caches for suffix in (cache.suffix, cache.coarse_suffix)]
        if (
            shard.live_frames < shard.frames
            or not shard.recordings
            or not all(map(shard.file, wanted))
        ):
            return True
        return bool(_shard_problems(store, shard, state, wanted))

    kinds: dict[writer.Kind, list[list[Shard]]] = {}
    frames: dict[writer.Kind, int] = {}  # in each kind's last group
    for shard in sorted(state.shards.values(), key=lambda shard: shard.live_frames):
        kind = shard.setup, shard.dtype
        if kind not in kinds or frames[kind] + shard.live_frames > writer.SHARD_FRAMES:
            kinds.setdefault(kind, []).append([])
            frames[kind] = 0
        kinds[kind][-1].append(shard)
        frames[kind] += shard.live_frames
    for groups in kinds.values():
        yield from (group for group in groups if len(group) > 1 or is_stale(group[0]))


def _rewrite(store: Store, change: Change, shards: list[Shard], threads: int) -> None:
    readers = {s.name: ShardReader(store.database, store.files, s, change.before) for s in shards}
    rows = []
    for reader in readers.values():
        if len(reader.places):
            first, frames = reader.places[:, 1:].T
            reader.check_frames(list(zip(first, first + frames, strict=True)))
        own = catalogue.read_rows(change.sql, "shard = ? AND removed = 0", reader.shard.name)
        if [row.id for row in own] != reader.places[:, 0].tolist():
            raise catalogue_error(
                f"the catalogue has lost a recording of shard {reader.shard.name}"
            )
        rows += own
    rows.sort()
    recordings: Iterator[Labelled] = (
        (readers[row.shard].sequence(row, readers[row.shard].joints()), row.label) for row in rows
    )
    written = store.write(recordings, threads)
    for shard in shards:
        change.drop(shard)
    change.store(written.shards, written.blocks)
    change.insert([new._replace(id=old.id) for old, new in zip(rows, written.rows, strict=True)])
