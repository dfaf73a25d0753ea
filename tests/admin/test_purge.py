import contextlib
import json
import random
import shutil
import sqlite3
import subprocess
import sys

import pytest
from fake_model import FakeModel
from purge_support import KEPT, RULE, RULES, WORD, memory_of
from support import START, block, commit, write
from traces import traces

from mind_dag.settings.phrases import Finder, folded, phrase_of
from mind_dag.settings.purges import Purge, Purged
from mind_dag.stages.ingest.purging import without_purged
from mind_dag.store import Store
from mind_dag.store.transaction import frame_of


def events_file(path, *texts, thread="chat", time=START):
    common = {"thread": thread, "time": time.isoformat(), "role": "user"}
    return write(path, "".join(json.dumps({"id": n, "text": text, **common}) + "\n" for n, text in enumerate(texts)))


@pytest.fixture
def history(world, project):
    secret = world.session(project, name="secret-thread")
    secret.raw({"type": "summary", "summary": "The zorblat move", "leafUuid": "elsewhere"})
    secret.user(RULE).assistant("Understood, no Zorblat.").bash("ssh zorblat.internal uptime")
    world.session(project, day=1).user(KEPT)
    write(project / "CLAUDE.md", "# Shop\n")
    world.init(project)
    return secret


@pytest.mark.parametrize("what", [["--regex", r"zor\w+"], ["--thread", "secret-t"], ["--source", "FILE"]])
def test_purged_text_is_in_no_file_and_stays_out(world, project, history, what):
    home = world.mind_home
    world.configure(FakeModel(world.home, findings=RULES).config())
    world.index()
    world.mind("pin", memory_of(world, RULE)["memory_id"])
    world.session(project, day=2).user("Never commit to main.")
    world.index()
    store = Store(home)
    for file in store.snapshot().files("records"):
        store.set_aside(file)
    for name in ("logs/errors.log", "exchange/a.prompt", "edits/shop-1.md"):
        write(home / name, RULE)
    write(home / "dagster" / "dagster.yaml", "telemetry: {enabled: false}\n")
    with contextlib.closing(sqlite3.connect(home / "dagster" / "runs.db")) as database, database:
        database.execute("create table events as select ? as preview", [block(project)])

    before = traces(home, WORD)
    tables = {"records", "action_records", "raw_events", "facets", "memories", "documents", "replies"}
    assert before >= tables | {"cursors", "published", "verdicts.jsonl", "dagster/runs.db", "logs/errors.log"}
    folders = {name.partition("/")[0] for name in before}
    assert folders >= {"backups", "memory", "search", "hooks", "store", "exchange"} and WORD in block(project)

    world.mind("purge", *(history.path if word == "FILE" else word for word in what), "--yes")
    assert traces(home, WORD) == set()
    assert WORD not in block(project) and "pnpm" in block(project) and "# Shop\n" in block(project)
    assert (home / "dagster" / "dagster.yaml").exists() and any((home / "memory").rglob("*.md"))
    after = world.tables()

    history.path.write_bytes(b"\n" + history.path.read_bytes())  # rewritten, so it is read from its start
    shutil.copy(history.path, history.path.with_name("copy.jsonl"))
    world.index()
    world.index("--full")
    assert traces(home, WORD) == set() and world.tables()["memories"] == after["memories"]


def test_it_shows_what_would_go_and_asks(world, history):
    shown = world.mind("purge", "--thread", "secret-thread", input="n\n", status=1).stdout
    assert "1 tool call" in shown and str(history.path) in shown and f"Memories that go:\n  {RULE}" in shown
    assert RULE in world.typed() and not (world.mind_home / "purges").exists()
    world.mind("purge", "-", input="ZORBLAT\n  cluster\n", status=1)
    world.mind("purge", "-", input="ZORBLAT  cluster\ny\n")
    assert world.typed() == [KEPT]
    times = world.file_times()
    world.index()
    assert world.file_times() == times


def test_a_copy_under_other_ids_goes_but_the_same_words_said_again_stay(world, project, history):
    world.mind("purge", "--thread", "secret-thread", "--yes")
    copy = events_file(world.home / "copy.jsonl", f"**{RULE}**", "something else")
    world.mind("source", "add", "events", copy)
    world.index()
    assert world.typed() == ["something else", KEPT]
    world.session(project, day=1).user("ok").user(RULE)
    world.index()
    assert RULE in world.typed()


def test_a_phrase_stays_out_of_what_comes_later(world, project, history):
    world.mind("purge", WORD, "--yes")
    world.session(project, day=5).user("is the ZorblatDB up?").tool("mcp__zorblat__ping", {}).user("fine")
    commit(project, "Leave zorblat")
    assert "purged" in world.mind("remember", "Avoid zorblat", status=1).output
    world.index()
    assert traces(world.mind_home, WORD) == set() and "fine" in world.typed()


def test_its_vectors_go_at_once(world, history):
    with Store(world.mind_home).write() as transaction:
        items = transaction.read("search_index", columns=["item_id", "text_hash"]).unique().to_dicts()
        vectors = (item | {"model": "m", "vector": [1.0, 0.0], "shard": "m"} for item in items)
        transaction.append("embeddings", frame_of("embeddings", vectors))
    gone, kept = (world.column(f"select event_id from raw_events where text = '{text}'")[0] for text in (RULE, KEPT))
    assert gone in world.column("select item_id from embeddings")
    world.mind("purge", WORD, "--yes")
    left = world.column("select item_id from embeddings")
    assert kept in left and gone not in left


def test_a_number_takes_both_sides_of_its_chat():
    purge = Purge("0" * 16, START, phrases={phrase_of("0" * 16, "4155550134")})
    common = {"source": "imessage", "text": "hi", "ts": START, "path": "/chat.db"}
    rows = [common | {"event_id": f"{n}", "thread_id": f"imessage:+1415555013{n}"} for n in (4, 5)]
    assert without_purged(Purged([purge]), frame_of("records", rows))["event_id"].to_list() == ["5"]


def test_notes_lose_only_the_lines_that_hold_it_and_the_file_is_untouched(world, project):
    world.configure("[feedback]\nenabled = false")
    text = "decided to use the zorblat\ncluster because it is cheap\n\ndecided to use redis because it is fast\n"
    notes = write(project / ".mind" / "MEMORY.md", text)
    code = write(project / "a.py", "# MEMORY: decided on the zorblat cluster because of cost\n")
    world.init(project)
    assert str(notes) in world.mind("purge", "zorblat cluster", "--yes").stdout
    write(code, "# MEMORY: decided to use tabs because of width\n")
    world.index("--full")
    assert traces(world.mind_home, WORD) == set() and notes.read_text() == text
    assert sorted(world.column("select source_line from entities")) == [1, 4]

    write(project / "CLAUDE.md", "We run on the zorblat\ncluster.\n")
    world.index()
    assert "use redis" in block(project) and traces(world.mind_home, WORD) == set()


def test_a_verdict_keeps_holding_for_the_words_that_remain(world, project, history):
    world.session(project, day=3, name="again-thread").user(KEPT)
    world.index()
    world.mind("forget", memory_of(world, KEPT)["memory_id"])
    world.mind("remember", "Invoices for zorblat go out on Fridays")
    world.mind("purge", "--thread", "again-thread", WORD, "--yes")
    assert world.rows("select text, status, support from memories") == [(KEPT, "forgotten", 1)]
    assert traces(world.mind_home, WORD) == set()


def test_a_purged_source_is_unregistered_and_takes_only_its_own_share_of_a_thread(world):
    one = events_file(world.home / "in" / "one.jsonl", RULE)
    other = events_file(world.home / "other.jsonl", KEPT, time=START.replace(day=9))
    write(one, one.read_text() + '{"id": 9, "text": "", "role": "zorblat"}\n')
    for path in (one.parent, other):
        world.mind("source", "add", "events", path)
    world.index()
    assert "problems" in traces(world.mind_home, WORD)
    world.mind("purge", "--source", one.parent, "--yes")
    assert [source["path"] for source in world.json("source", "list")] == [str(other)]
    assert world.typed() == [KEPT] and traces(world.mind_home, WORD) == set()
    world.mind("purge", "--source", "events", "--yes")
    assert world.typed() == []


KILLED = """
import os, sys
from mind_dag.cli.app import mind
from mind_dag.pipeline import erasing
setattr(erasing, sys.argv[1], lambda *given: os._exit(9))
mind(["purge", "--thread", "secret-thread", "--yes"])
"""


@pytest.mark.parametrize("step", ["rebuild", "publish", "remove_old_parts"])
def test_the_next_run_finishes_a_purge_that_was_killed(world, project, history, step):
    assert subprocess.run([sys.executable, "-c", KILLED, step], capture_output=True).returncode == 9
    assert traces(world.mind_home, WORD)
    world.index()
    assert traces(world.mind_home, WORD) == set() and WORD not in block(project) and "pnpm" in block(project)
    assert not (world.mind_home / "verdicts.jsonl").exists()


def test_a_store_copied_back_from_before_the_purge_is_purged_again(world, project, history):
    shutil.copytree(world.mind_home / "store", world.home / "old")
    world.mind("purge", WORD, "--yes")
    shutil.rmtree(world.mind_home / "store")
    shutil.copytree(world.home / "old", world.mind_home / "store")
    world.index()
    assert traces(world.mind_home, WORD) == set()


def test_bad_requests_change_nothing(world, history):
    for arguments, message in (
        (["zo"], "too short"),
        ([" "], "too short"),
        (["--regex", "("], "not a valid regular expression"),
        (["--regex", "z"], "too short"),
        (["--thread", "nothing-like-it"], "no thread"),
        (["--thread", "s"], "no thread"),
        (["--source", "/no/such/place"], "nothing was read"),
        (["--source", ""], "nothing was read"),
    ):
        assert message in world.mind("purge", *arguments, "--yes", status=1).output
    assert "nothing was purged" in world.mind("purge", "--regex", "absent+", "--yes").stdout
    assert not (world.mind_home / "purges").exists()
    damaged = write(world.mind_home / "purges" / f"{'0' * 16}.json", "{")
    assert str(damaged) in world.index(status=1).output


def test_hashes_find_what_a_plain_search_finds():
    chance = random.Random(1)

    def text(longest):
        return "".join(chance.choices("abAB \n秘密éß", k=chance.randrange(longest)))

    texts, matched = [text(60) for _ in range(300)], 0
    for _ in range(30):
        whole = chance.choice(texts)
        phrases = [p for p in (text(9), whole[5 : chance.randrange(30)]) if len(folded(p)) >= 3]
        expected = {n for n, held in enumerate(texts) if any(folded(p) in folded(held) for p in phrases)}
        assert Finder(("salt", phrase_of("salt", p)) for p in phrases).among(texts) == expected
        matched += len(expected)
    assert 30 < matched < 3000
    assert Finder([("s", phrase_of("s", WORD))]).among(["x" * 400_000, None, "y" * 400_000, RULE]) == {3}
