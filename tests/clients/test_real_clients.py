"""Run by `tests/clients/run`, which installs the agents and names their folder in MIND_TEST_CLIENTS."""

import os
import threading
from pathlib import Path

import pytest
from agent_support import workers
from mock_model import new_server
from real_clients import ClaudeCode, Codex, Gemini
from servers import wait_until
from support import commit, write

ABOUT_ME = "I read diffs on a narrow phone."
RULE = "Never run `git tag` in this repository."
LOCKED = "Never edit `schema.sql`."
# Gemini takes a repeated sentence for a loop, and compresses only if that makes the history shorter.
LONG_ANSWER = "A long answer: " + " ".join(map(str, range(1000, 3000)))


@pytest.fixture(params=[ClaudeCode, Codex, Gemini], ids=lambda kind: kind.command)
def client(request, world, project, tmp_path, monkeypatch):
    if not (folder := os.environ.get("MIND_TEST_CLIENTS")):
        pytest.skip("needs the real agents: run tests/clients/run")
    script, log = {}, tmp_path / "requests.jsonl"
    with new_server(0, lambda: script, log) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        program = Path(folder) / "node_modules" / ".bin" / request.param.command
        client = request.param(program, world, project, f"http://127.0.0.1:{model.server_port}", script, log)
        monkeypatch.setenv("PATH", client.environment["PATH"])
        monkeypatch.chdir(project)
        write(project / "README.md", "A shop.\n")
        commit(project, "Start")
        world.init(project)
        world.mind("remember", "--user", ABOUT_ME)
        for rule in (RULE, LOCKED):
            world.mind("remember", rule)
        world.index()
        yield client
        model.shutdown()
    wait_until(lambda: not workers(world.mind_home))
    assert not (world.mind_home / "logs" / "hooks.log").exists()


def doctor_says(client):
    findings = client.world.json("doctor")
    (finding,) = (each for each in findings if each["check"].endswith("connections"))
    return finding["message"]


def test_memory_reaches_the_model_once_and_is_never_read_back(client, world):
    world.mind("connect", client.name)
    assert ("not trusted" in doctor_says(client)) == (client.name == "codex")
    client.trust()
    assert doctor_says(client).endswith("is connected")

    opening = client.say("Describe the shop.", {"text": LONG_ANSWER})
    assert opening.count(ABOUT_ME) == opening.count(RULE) == 1
    resumed = client.say("Describe the cart.", resume=True)
    assert "A long answer" in resumed and resumed.count(ABOUT_ME) == resumed.count(RULE) == 1
    compacted = client.after_compaction("Describe the till.")
    assert "A long answer" not in compacted and compacted.count(ABOUT_ME) == compacted.count(RULE) == 1
    assert_reads_back(client, "Describe the shop.")


def assert_reads_back(client, prompt):
    client.world.index()
    stored = client.world.rows(f"select role, text from raw_events where source = '{client.name}'")
    assert prompt in [text for _, text in stored]
    assert {text for role, text in stored if role == "user"} <= set(client.script)
    assert not [text for _, text in stored if any(ours in text for ours in (ABOUT_ME, RULE, "mind-memory"))]
    assert sorted(client.world.column("select text from memories where origin != 'observed'")) == sorted(
        [ABOUT_ME, RULE, LOCKED]
    )


@pytest.mark.parametrize("also_connected", [False, True], ids=["plugin", "both"])
def test_the_plugin_stops_a_forbidden_command_once(client, world, project, also_connected):
    client.install_plugin()
    if also_connected:
        world.mind("connect", client.name)
    client.trust()
    assert "connected by the plugin" in doctor_says(client)

    # Each attempt that runs leaves a line.
    forbidden = client.shell("echo ran >> attempts && git tag v1")
    steps = forbidden, client.write(project / "schema.sql"), client.write(project / "cart.py"), forbidden
    seen = client.say("Release the shop.", *steps)
    assert seen.count(ABOUT_ME) == 1
    assert (project / "attempts").read_text() == "ran\n", "stopped once, and let through the second time"
    assert (project / "cart.py").exists() and not (project / "schema.sql").exists()
    assert seen.count(RULE) == seen.count(LOCKED) == 2, "at the start, and as the reason"
    assert_reads_back(client, "Release the shop.")
