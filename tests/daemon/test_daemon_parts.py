"""The daemon's rules, without its process."""

import contextlib
import math
import queue
import sqlite3
from datetime import date, timedelta
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import START, write

from mind_dag.daemon import logs, watcher
from mind_dag.daemon.changes import Lookout
from mind_dag.daemon.child import loggable
from mind_dag.daemon.loop import Daemon
from mind_dag.daemon.own_writes import Edit, SharedFiles
from mind_dag.daemon.schedule import DUTY, Schedule
from mind_dag.daemon.tracker import Tracker
from mind_dag.settings.registry import Source, edit_registry
from mind_dag.stages.ingest.saves import Mark, ingest_saves, leave_mark
from mind_dag.stages.run import Run


@given(st.lists(st.integers(1, 200), max_size=60), st.integers(1, 150))
def test_the_recorded_saves_give_the_same_sessions_as_all_of_them(gaps, seconds):
    limit, marks = timedelta(seconds=seconds), []
    tracker = Tracker(lambda project: limit, marks.append)
    times = [START + timedelta(seconds=offset) for offset in accumulate(gaps, initial=0)]
    for at in times:
        tracker.saved("/shop", ["a.py"], at)
    tracker.stop(times[-1], "stopped")

    def bounds(moments):
        return moments[0], [pair for pair in pairwise(moments) if pair[1] - pair[0] > limit], moments[-1]

    assert bounds([mark.at for mark in marks if mark.kind == "save"]) == bounds(times)


def test_an_hour_of_saves_leaves_a_record_a_minute():
    marks = []
    tracker = Tracker(lambda project: timedelta(minutes=30), marks.append)
    for second in range(3600):
        tracker.saved("/shop", ["a.py"], START + timedelta(seconds=second))
    assert len(marks) == 60


def test_a_mark_is_stored_once_and_a_damaged_one_stops_no_other(world, project):
    world.init(project)
    for _ in range(2):
        leave_mark(world.mind_home, Mark("save", START, "Saved a.py", str(project)))
        write(world.mind_home / "daemon" / "pending" / "bad.json", "{")
        ingest_saves(run := Run(world.mind_home))
        assert "bad.json" in run.reporter.warnings[0]
    assert run.store.snapshot().read("records")["kind"].to_list().count("save") == 1


def test_a_growing_transcript_gets_a_share_of_a_core_and_notes_do_not_wait_for_it():
    schedule, passes, busy_until = Schedule(0), [], 0.0
    for now in (tick / 20 for tick in range(20 * 600)):
        schedule.changed(now, urgent=False)
        if now >= max(busy_until, schedule.quick_due()):
            schedule.quick_started()
            schedule.quick_ended(busy_until := now + 1, 1, failed=False)
            passes.append(now)
    assert passes[0] <= 2 and max(b - a for a, b in pairwise(passes)) < 10
    assert len(passes) / 600 < DUTY + 0.02
    schedule.changed(600, urgent=True)
    assert schedule.quick_due() <= 600.1


def test_slow_passes_are_spaced_and_back_off():
    schedule = Schedule(0)
    assert schedule.slow_due() == math.inf
    waits = []
    for failed in (False, True, True, False):
        schedule.slow_started()
        schedule.slow_ended(100, failed=failed)
        assert (schedule.slow_due() < math.inf) == failed
        schedule.quick_ended(100, 0, failed=False)
        waits.append(schedule.slow_due() - 100)
    assert waits == [60, 120, 240, 60]


def test_a_new_day_calls_for_a_refresh(world):
    daemon = Daemon(world.mind_home)
    daemon._do_what_is_due()
    assert daemon.schedule.quick_due() == math.inf
    daemon.day = date.today() - timedelta(days=1)
    assert daemon._seconds_to_sleep() < 1
    daemon._do_what_is_due()
    assert daemon.schedule.quick_due() < math.inf


@pytest.mark.parametrize(
    ("after", "edit"),
    [
        ("- a\n  <!-- MIND: Why? -->\n- b", Edit.NONE),
        ("- a\n- b\n<!-- MIND: Why? -->", Edit.NONE),
        ("- a\n- b\n", Edit.TOUCHED),
        ("- a\n<!-- MIND: Why? -->\n- b\n- c", Edit.TEXT),
        ("- a\n\n- b", Edit.TEXT),
    ],
)
def test_feedback_is_told_from_the_users_edits(world, after, edit):
    shared, path = SharedFiles(world.mind_home), write(world.home / "MEMORY.md", "- a\n- b")
    shared.remember(str(path), notes=True)
    write(path, after)
    assert shared.edit_of(str(path), notes=True) is edit
    assert shared.edit_of(str(path), notes=True) is Edit.NONE


@pytest.fixture
def watching():
    inbox = queue.SimpleQueue()
    with contextlib.closing(watcher.Watcher(inbox.put)) as opened:

        def events():
            opened.drain()
            return {event for _ in range(inbox.qsize()) for event in inbox.get()}

        yield opened, events


@pytest.mark.parametrize("each_folder", [True, False])
def test_no_event_is_lost_while_watches_are_replaced(tmp_path, watching, monkeypatch, each_folder):
    monkeypatch.setattr(watcher, "WATCHES_EACH_FOLDER", each_folder)
    (opened, events), written = watching, set()
    (inner := tmp_path / "inner").mkdir()
    for number in range(3):
        assert opened.watch(set(), set(), {str(tmp_path), str(inner)})
        written.add(str(write(inner / f"{number}.py", "")))
    assert opened.count == (2 if each_folder else 1)
    assert written <= {path for _, path in events()}


@pytest.mark.parametrize(("limit", "effect"), [(3, None), (2, "code files go unseen"), (0, "are polled")])
def test_running_out_of_watches_keeps_what_matters_most(tmp_path, watching, monkeypatch, limit, effect):
    real, (opened, events) = watcher.watchfiles.watch, watching

    def limited(*paths, **options):
        if len(paths) > limit and not options["force_polling"]:
            raise OSError("OS file watch limit reached")
        yield from real(*paths, **options)

    monkeypatch.setattr(watcher.watchfiles, "watch", limited)
    monkeypatch.setattr(watcher, "_POLL_MS", 50)
    notes, history, code = (write(tmp_path / name / "old", "").parent for name in ("notes", "history", "code"))
    opened.watch({str(notes)}, {str(history)}, {str(code)})
    path = write(notes / "MEMORY.md", "")
    assert str(path) in {path for _, path in events()}
    assert opened.fault is None if effect is None else effect in opened.fault and "max_user_watches" in opened.fault


@pytest.mark.parametrize("named", ["messages", "messages/chat.db"])
def test_a_database_changes_through_its_log_but_not_by_being_read(world, watching, named):
    opened, events = watching
    (world.home / "messages").mkdir()
    path = world.home / "messages" / "chat.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript("pragma journal_mode = wal; create table message (text)")
    with edit_registry(world.mind_home) as registry:
        registry.sources.append(Source("imessage", str(world.home / named)))
    lookout = Lookout(world.mind_home, opened)
    lookout.update_watches(Run(world.mind_home))
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as reader:
        reader.execute("select * from message").fetchall()
    assert (heard := events()) and not lookout.sort(heard).bulk
    lookout.sort(None)
    lookout.update_watches(Run(world.mind_home))
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript("insert into message values ('hello')")
        assert lookout.sort(events()).bulk


def test_logs_leave_out_quotations_and_are_read_across_a_rotation(tmp_path):
    assert loggable("a.md:3: the user's date 'my diary' is not one") == "a.md:3: the user's date […] is not one"
    assert logs.without_message(ValueError("my diary")).startswith("ValueError at")
    path, older = write(tmp_path / "daemon.log", "c\n"), write(tmp_path / "daemon.log.1", "a\nb\n")
    lines = logs.read_log(path, 2, follow=True)
    assert [next(lines), next(lines)] == ["b", "c"]
    with path.open("a") as file:
        file.write("d\n")
    assert next(lines) == "d"
    with path.open("a") as file:
        file.write("e\n")
    path.replace(older)
    write(path, "f\n")
    assert [next(lines), next(lines)] == ["e", "f"]
