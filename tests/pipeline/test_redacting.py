import json
import os

import polars as pl
import pytest
from support import block, write

from mind_dag.core import redact
from mind_dag.core.redact import doubt, labels
from mind_dag.pipeline import erasing
from mind_dag.store import Store
from mind_dag.store.transaction import frame_of

WORD = "Kestrel" + "7731qz"


def holding(home, word):
    def content(path):
        return repr(pl.read_parquet(path).rows()).encode() if path.suffix == ".parquet" else path.read_bytes()

    return [path for path in home.rglob("*") if path.is_file() and word.lower().encode() in content(path).lower()]


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_newer_redactor_leaves_no_copy(world, project, monkeypatch, interrupted):
    with monkeypatch.context() as older:
        older.setattr(redact, "VERSION", redact.VERSION - 1)
        older.setattr(redact, "_finder", lambda: lambda data: [])
        older.setattr(doubt, "is_doubtful", lambda text: False)
        session = world.session(project).user(f"Always connect with `redis-cli -a {WORD}` on staging.")
        session.user("Always use pnpm, never npm.").user("Draft it. <private>We are buying Larkspur soon.</private>")
        world.init(project)
        world.mind("remember", f"The password of the wiki, for now, is {WORD}")
    assert WORD in block(project)
    os.remove(session.path)
    [event] = world.column("select event_id from raw_events where text like 'Draft%'")
    found = {"text": "Larkspur is bought", "cites": [{"event_id": event, "quote": "buying Larkspur"}]}
    reply = json.dumps({"claims": [found, {"text": f"Use {WORD}."}]})
    with Store(world.mind_home).write() as transaction:
        transaction.append("replies", frame_of("replies", [{"shard": "x", "key": "k", "reply": reply}]))
    for name in ("backups/a/00000001.bak", "edits/a.md", "logs/errors.log", f"exchange/{'a' * 16}.prompt"):
        write(world.mind_home / name, f"kept\n{WORD}\n")
    if interrupted:
        with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
            killed.setattr(erasing, "rewrite_blocks", lambda run: 1 / 0)
            world.index()
    world.index()
    assert holding(world.mind_home, WORD) == holding(world.mind_home, "Larkspur") == []
    assert WORD not in block(project) and "pnpm" in block(project)
    assert (world.mind_home / "edits/a.md").read_text() == "kept\n[REDACTED]\n"


def test_a_doubtful_line_is_stored_and_told_nowhere(world, project):
    said = f"Always open the staging box with {WORD} first."
    assert redact.redact(said) == said and labels.looks_made_up(WORD.encode())
    write(project / ".mind" / "MEMORY.md", f"gotcha: the staging box opens with {WORD}\ngotcha: the seed is slow\n")
    session = world.session(project).user(said).edit("a.py").assistant(f"It opened with {WORD} as you said.")
    session.bash(f"unseal {WORD}", "unseal: command not found", error=True).bash(f"npx unseal {WORD}")
    world.init(project)
    assert said in world.typed() and "seed is slow" in block(project)
    assert WORD not in block(project) and holding(world.mind_home / "hooks", WORD) == []
