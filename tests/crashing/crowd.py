"""Four writers at once, with readers running throughout."""

import itertools
import os
import time
from datetime import datetime

from support import block

from crashing.scenarios import INDEX, first
from crashing.trials import assert_same, result_of
from crashing.victims import Child, call_mind
from mind_dag import Mind
from mind_dag.core import markers
from mind_dag.store import Store

WRITERS = 4
_TOOLS = ("ruff", "mypy", "eslint", "prettier")
_EVIDENCE_WITHOUT_MEMORY = "select count(*) from evidence anti join memories using (memory_id)"


def _rule(writer, turn):
    return f"Always run {_TOOLS[writer]} on the package number{turn} before you commit."


def _write(world, project, writer, turns):
    """Two writers add to transcripts and index, one remembers, and one rebuilds everything."""
    import mind_dag.settings.verdicts

    mind_dag.settings.verdicts.datetime = datetime
    session = world.session(project, day=1, name=f"writer{writer}")
    for turn in range(turns):
        if writer == 0:
            call_mind(project, ("remember", _rule(writer, turn)))
        else:
            session.user(_rule(writer, turn))
            call_mind(project, (*INDEX, "--full") if writer == 1 else INDEX)


def _read(world, project, done, by_sql):
    own_text, events = markers.own_text((project / "CLAUDE.md").read_bytes()), 0
    for count in itertools.count(1):
        content = (project / "CLAUDE.md").read_bytes()
        assert markers.own_text(content) == own_text and markers.read_block(content)
        if by_sql:
            assert Mind().sql(_EVIDENCE_WITHOUT_MEMORY).item() == 0
            ids = Mind().sql("select event_id from raw_events")["event_id"]
        else:
            snapshot = Store(world.mind_home).snapshot()
            assert snapshot.damage() == []
            ids = snapshot.read("raw_events")["event_id"]
        assert len(ids) == ids.n_unique() >= events
        events = len(ids)
        if os.path.exists(done):
            print(count)
            return
        time.sleep(0.1)


def _race(world, project, turns):
    done = world.home / "done"
    readers = [Child(lambda by_sql=by_sql: _read(world, project, done, by_sql)) for by_sql in (True, False)]
    writers = [Child(lambda writer=writer: _write(world, project, writer, turns)) for writer in range(WRITERS)]
    written = [writer.wait() for writer in writers]
    done.touch()
    return written, [reader.wait() for reader in readers]


def crowd(world, remote, turns):
    """Returns how many rounds of reading were checked."""
    project = first(world).project
    world.init(project)
    writers, readers = remote(_race, world, project, turns)
    for outcome in (*writers, *readers):
        assert outcome.status == 0, outcome.output
    world.index()
    said = sorted(text for text in world.typed() if "package number" in text)
    assert said == sorted(_rule(writer, turn) for writer in range(WRITERS) for turn in range(turns))
    assert not world.column("select text from memories where status = 'forgotten'")
    assert "package number" in block(project)
    together = result_of(world)
    world.index("--full")
    assert_same(together, result_of(world))
    return sum(int(reader.output) for reader in readers)
