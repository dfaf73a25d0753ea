import json
import os
import subprocess
import sys

import duckdb
import polars as pl
import pytest

from mind_dag import Mind, MindError
from mind_dag.store import DamagedFile, Store, orphans, transaction
from mind_dag.store.transaction import frame_of


def problems(*paths):
    return frame_of("problems", ({"path": path, "line": 1, "reason": "r", "shard": path[0]} for path in paths))


@pytest.fixture
def store(world):
    store = Store(world.mind_home)
    with store.write() as writing:
        writing.append("problems", problems("a1", "b1"))
    return store


def paths(snapshot):
    return sorted(snapshot.read("problems")["path"])


def test_a_failed_transaction_changes_nothing(store):
    with pytest.raises(RuntimeError), store.write() as writing:
        writing.replace("problems", problems("c1"))
        raise RuntimeError
    assert paths(store.snapshot()) == ["a1", "b1"]


def test_a_reader_keeps_its_view_while_a_writer_replaces_it(store):
    before = store.snapshot()
    with store.write() as writing:
        writing.replace("problems", problems("a2"), ["a"])
        assert Mind(store.home).sql("select count(*) from problems where path = 'a1'").item() == 1
    assert (paths(before), paths(store.snapshot())) == (["a1", "b1"], ["a2", "b1"])


def test_small_commits_are_compacted_and_orphans_collected(store, monkeypatch):
    monkeypatch.setattr(transaction, "GRACE_SECONDS", 0)
    for number in range(20):
        with store.write() as writing:
            writing.append("problems", problems(f"c{number}"))
    assert store.snapshot().rows("problems") == len(set(paths(store.snapshot()))) == 22
    assert len(list(store.folder.iterdir())) <= transaction.MAX_SMALL_PARTS


def test_retired_files_are_limited_even_within_their_grace_period(store, monkeypatch):
    monkeypatch.setattr(orphans, "SHORTEST_GRACE_SECONDS", 0)
    monkeypatch.setattr(orphans, "MAX_FILES", 3)
    first = store.snapshot()
    for number in range(8):
        last = store.snapshot()
        with store.write() as writing:
            writing.replace("problems", problems(f"a{number}"))
    assert len(list(store.folder.iterdir())) == 1 + 3
    assert paths(last) == ["a6"]
    with pytest.raises(MindError, match=r"a later commit replaced the file.*Try again"):
        paths(first)
    assert first.damage() == []


def test_a_commit_that_fails_still_frees_space(store):
    stale = store.folder / "problems-1-0123.parquet"
    stale.touch()
    os.utime(stale, (1e9, 1e9))
    with pytest.raises(MindError), store.write() as writing:
        writing.append("problems", problems("c1"))
        raise MindError("the disk is full")
    assert list(store.folder.iterdir()) == store.snapshot().files("problems")


def test_versions_follow_content_not_history(store):
    before = store.snapshot().versions("problems")
    with store.write() as writing:
        writing.append("problems", problems("a2", "c1"))
        assert writing.versions("problems") != before
        assert writing.delete("problems", pl.col("path").is_in(["a2", "c1"])) == 2
    assert store.snapshot().versions("problems") == before


def test_writers_in_other_processes_take_turns(store):
    program = """
import sys, pathlib
from mind_dag.store import Store
for _ in range(25):
    with Store(pathlib.Path(sys.argv[1])).write() as writing:
        writing.put_state("count", {"n": writing.state("count", dict).get("n", 0) + 1})
"""
    writers = [subprocess.Popen([sys.executable, "-c", program, store.home]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert store.snapshot().state("count", dict) == {"n": 75}


def test_damage_is_noticed_on_reading(store):
    (file,) = store.snapshot().files("problems")
    file.write_bytes(file.read_bytes().replace(b"PAR1", b"PAR2", 1))
    with pytest.raises(DamagedFile, match=file.name):
        store.snapshot().read("problems")


def test_a_newer_format_is_refused_untouched(world, store):
    store.manifest_path.write_text(json.dumps({"format": 99, "tables": "anything"}))
    before = world.file_times()
    for command in (["index"], ["sql", "select 1"], ["source", "add", "events", world.home]):
        assert "format 99" in world.mind(*command, status=1).stderr
    assert world.file_times() == before


def test_a_lost_manifest_is_not_taken_for_an_empty_store(world, store):
    store.manifest_path.unlink()
    assert "manifest is missing" in world.index(status=1).stderr


def test_the_home_is_private(store):
    assert store.home.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "query",
    [
        "copy problems to 'out.csv'",
        "drop view problems",
        "select 1; select 2",
        "select * from read_text('*')",
        "selec",
        "select path::int from problems",
    ],
)
def test_sql_only_reads_the_tables(store, query):
    with pytest.raises(MindError):
        Mind(store.home).sql(query)


def test_sql_results_as_json(world, store):
    query = "select sum(line) n, interval 1 day d, 1.5 x, timestamptz '2026-01-01 10:00+01' t from problems"
    assert world.json("sql", query) == [{"n": 2, "d": "1 day", "x": 1.5, "t": "2026-01-01T09:00:00Z"}]
    assert world.json("sql", "select * from memories") == []
    assert {"name": "raw_events"} in world.json("sql", "show tables")


def test_the_views_open_in_plain_duckdb(world, store):
    with duckdb.connect() as connection:
        connection.execute(world.mind("sql", "--views").stdout)
        assert connection.sql("select count(*) from problems").fetchall() == [(2,)]


@pytest.mark.parametrize("ending", ["", ";", "; -- why", " -- why", ";;\n"])
def test_a_query_may_end_as_people_end_them(world, ending):
    assert world.rows(f"select 'é;中' {ending}") == [("é;中",)]
