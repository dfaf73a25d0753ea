"""What the readers keep besides prompts and replies."""

import json

import pytest
from support import write

from mind_dag.sources.items import Action, Event
from mind_dag.sources.kinds import KINDS
from mind_dag.sources.outcomes import hides_status, shell_ending
from mind_dag.sources.reading import Reading

QUESTION = {"id": "q", "question": "Which store?", "options": [{"label": "Files", "description": "simple"}]}
PICKED = ("system", "answer", "Which store?\nPicked: Files (simple)")
INTERRUPTED = ("system", "interruption", "The user interrupted the agent.")
REFUSED = ("system", "interruption", "The user refused a tool call.")


def read(kind, path):
    items = list(KINDS[kind].read(Reading(path)))
    events = [item for item in items if isinstance(item, Event) and item.kind not in ("branch", "title")]
    endings = [(item.outcome, item.error) for item in items if isinstance(item, Action) and item.outcome]
    return [(event.role, event.kind, event.text) for event in events], endings


@pytest.mark.parametrize(
    ("command", "output", "failed", "ending"),
    [
        ("make", "step\n" * 900 + "\x1b[31merror: no linker\x1b[0m\n  at x\n", True, ("failed", "error: no linker")),
        ("make 2>&1 | tail", "fatal: bad object\nbye", False, ("failed", "fatal: bad object")),
        ("pytest || true", "== 2 failed, 1 passed ==", False, ("failed", "== 2 failed, 1 passed ==")),
        ("pytest | tail", "test_error_is_not_found PASSED\n3 passed, 0 failed", False, ("ok", None)),
        ("cat build.log | tail", "error: no linker", False, ("ok", None)),
        ("grep -rh 'command not found' . | head", "echo command not found", False, ("ok", None)),
        ("make; docker logs web", "ERROR could not bind", False, ("ok", None)),
        ("git commit -m 'a | b'", "error: is the word", False, ("ok", None)),
        ("ls *.c | head", "zsh:1: no matches found: *.c", False, ("failed", "zsh:1: no matches found: *.c")),
        ("go vet | tail", "zsh:1: command not found: go", False, ("missing", "zsh:1: command not found: go")),
        ("cat .env; false", "NAME=ann", True, ("failed", None)),
    ],
)
def test_a_failure_keeps_only_its_telling_lines(command, output, failed, ending):
    assert shell_ending(output, failed=failed, hidden=hides_status(command)) == ending


def test_a_secret_is_redacted_before_its_line_is_cut():
    error = shell_ending(f"error: {'x ' * 88}ghp_{'aB3dE6gH9' * 4}", failed=True).error
    assert "aB3dE6" not in error


def test_claude_code(world, project):
    session = world.session(project).user("This session is being continued from before.\nWe chose queues.")
    session.assistant("Here is the plan.").tool("ExitPlanMode", {"plan": "# Split it"})
    session.tool("ExitPlanMode", {}, toolUseResult={"plan": "# Join it"}).user("go on then")
    answered = {"questions": [QUESTION], "answers": {"Which store?": "Files, but gzip them"}}
    session.tool("AskUserQuestion", {}, toolUseResult=answered)
    session.bash("rm a", "The user doesn't want to proceed with this tool use.", True)
    session.user("[Request interrupted by user]").user("Implement the following plan:\n\n# Ship it")
    events, _ = read("claude-code", session.path)
    assert events == [
        ("system", "summary", "We chose queues."),
        ("assistant", "reply", "Here is the plan."),
        ("assistant", "plan", "# Split it"),
        ("assistant", "plan", "# Join it"),
        ("user", "prompt", "go on then"),
        PICKED,
        ("user", "interjection", "but gzip them"),
        REFUSED,
        INTERRUPTED,
        ("assistant", "plan", "# Ship it"),
    ]


def test_a_hidden_failure_is_seen_when_its_output_comes_in_a_later_run(world, project):
    session = world.session(project).user("go")
    session.assistant([{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make | tail"}}])
    world.init(project)
    session.user([{"type": "tool_result", "tool_use_id": "t", "content": "building\nerror: no linker"}])
    world.index()
    assert world.rows("select failed, error from actions") == [(True, "error: no linker")]


def test_codex(tmp_path):
    def call(name, given, output):
        yield "response_item", {"type": "function_call", "name": name, "call_id": name, "arguments": json.dumps(given)}
        yield "response_item", {"type": "function_call_output", "call_id": name, "output": output}

    records = [
        ("session_meta", {"id": "s", "cwd": "/p"}),
        ("event_msg", {"type": "item_completed", "item": {"type": "Plan", "text": "# Split it"}}),
        *call("request_user_input", {"questions": [QUESTION]}, '{"answers": {"q": {"answers": ["Files"]}}}'),
        *call("exec_command", {"cmd": "make | tail"}, "Process exited with code 0\nOutput:\nerror: no linker"),
        ("event_msg", {"type": "turn_aborted", "reason": "interrupted"}),
        ("compacted", {"message": "We chose queues."}),
    ]
    lines = (json.dumps({"timestamp": "2026-01-01T00:00:00Z", "type": t, "payload": p}) + "\n" for t, p in records)
    events, endings = read("codex", write(tmp_path / "rollout.jsonl", "".join(lines)))
    assert events == [
        ("assistant", "plan", "# Split it"),
        PICKED,
        INTERRUPTED,
        ("system", "summary", "We chose queues."),
    ]
    assert endings[-1] == ("failed", "error: no linker")


def test_gemini(tmp_path):
    def call(name, given, output):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"name": name, "args": given, "status": "success", "result": result}

    calls = [
        call("ask_user", {"questions": [QUESTION]}, '{"answers": {"0": "Files"}}'),
        call("run_shell_command", {"command": "make"}, "Output: error: no linker\nError: (none)\nExit Code: 2"),
    ]
    messages = [{"id": "m", "type": "gemini", "toolCalls": calls}, {"type": "info", "content": "Request cancelled."}]
    events, endings = read("gemini", write(tmp_path / "s.json", json.dumps({"sessionId": "s", "messages": messages})))
    assert (events, endings[-1]) == ([PICKED, INTERRUPTED], ("failed", "error: no linker"))


def test_specstory(tmp_path):
    ran = "Tool use: **run_terminal_cmd**\n\n```bash\n{}\n```\n\n```\n{}\n```\n\n---\n\n"
    text = (
        "<!-- Generated by SpecStory -->\n\n_**User**_\n\n[Request interrupted by user]\n\n---\n\n_**Assistant**_\n\n"
        + ran.format("make", "error: no linker")
        + ran.format("make all", "built")
        + '<tool-use data-tool-name="AskUserQuestion"><details>\n**Which store?**\n\nOptions:\n- **Files** - simple\n\n'
        "**Answer:** Files\n</details></tool-use>\n"
    )
    events, endings = read("specstory", write(tmp_path / "2026-01-01_10-00-a.md", text))
    assert (events, endings) == ([INTERRUPTED, PICKED], [("failed", "error: no linker"), ("ok", None)])


def test_aider(tmp_path):
    text = (
        "# aider chat started at 2026-01-01 10:00:00\n\n#### go  \n> Run shell command? (Y)es/(N)o [Yes]: n  \n> ^C  \n"
    )
    assert read("aider", write(tmp_path / ".aider.chat.history.md", text))[0][1:] == [REFUSED, INTERRUPTED]
