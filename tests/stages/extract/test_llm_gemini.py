"""The home folder that Gemini CLI is run in."""

import json
import sys
from pathlib import Path
from threading import Event

import pytest
from support import write

from mind_dag.core.errors import MindError
from mind_dag.settings.config import Extract
from mind_dag.stages.extract.llm import open_backend

# It answers with what it finds, and saves a session as the real one does.
PROGRAM = """
import json, os, pathlib, sys
home = pathlib.Path(os.environ["GEMINI_CLI_HOME"], ".gemini")
found = {"home": str(home), "prompt": sys.stdin.read(), "files": {f.name: f.read_text() for f in home.iterdir()}}
(home / "tmp").mkdir()
(home / "oauth_creds.json").write_text("renewed")
stats = {"models": {"router": {"tokens": {"total": 20}}, "main": {"tokens": {"total": 100}}}}
print("Loaded cached credentials.")
print(json.dumps({"response": json.dumps(found), "stats": stats}, indent=2))
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    write(tmp_path / "bin" / "gemini", f"#!{sys.executable} -S\n{PROGRAM}").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    return tmp_path / ".gemini"


def test_it_has_the_login_and_nothing_else_of_the_user(own):
    security = {"auth": {"selectedType": "oauth-personal", "note": "https://a/*b*/"}}
    theirs = {"security": security, "hooks": {"BeforeAgent": []}, "mcpServers": {"docs": {}}, "tools": {"core": ["x"]}}
    write(own / "settings.json", f"// mine\n{json.dumps(theirs)} /* end */")
    write(own / "GEMINI.md", "Answer in verse.")
    write(own / "oauth_creds.json", "token")
    reply = open_backend(Extract(backend="gemini"), None).complete("see @notes.md", 100, Event())
    found = json.loads(reply.text)
    settings = json.loads(found["files"].pop("settings.json"))
    assert found["files"] == {"oauth_creds.json": "token"} and "@" not in found["prompt"]
    assert settings["security"] == security and settings["tools"] == {"core": ["list_directory"]}
    assert not {"hooks", "mcpServers"} & settings.keys()
    assert reply.tokens == 120
    assert (own / "oauth_creds.json").read_text() == "renewed"
    assert not Path(found["home"]).exists() and not (own / "tmp").exists()


@pytest.mark.parametrize("content", ["{", "[]"])
def test_broken_settings_are_named(own, content):
    write(own / "settings.json", content)
    with pytest.raises(MindError, match=r"settings\.json: not"):
        open_backend(Extract(backend="gemini"), None)
