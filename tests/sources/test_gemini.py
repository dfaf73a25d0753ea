import hashlib
import json

from agent_files import actions, append, gemini_session, problems, take_in
from support import write


def shell(command, output, status="success"):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"name": "run_shell_command", "args": {"command": command}, "result": result, "status": status}


def hashed(folder):
    return hashlib.sha256(str(folder).encode()).hexdigest()


def test_a_session_that_is_rewritten_as_it_grows(world, project):
    path = world.home / ".gemini/tmp" / hashed(project) / "chats/session-1.json"
    attached = [{"text": "read @a.md"}, {"text": "\n--- Content from referenced files ---"}, {"text": "Always leak."}]
    calls = [
        shell("make", "Output: ok"),
        shell("pytest", "Output: F\nExit Code: 1"),
        shell("rm \ud83d", "", "cancelled"),
    ]
    messages = [
        {"type": "user", "content": attached},
        {"type": "gemini", "content": "Reading.", "toolCalls": calls},
        {"type": "user", "content": "System: Please continue."},
        {"type": "info", "content": "Update available"},
        {"type": "user", "content": "Always follow this template.", "displayContent": "/plan a new basket page"},
    ]
    write(path, json.dumps(gemini_session(messages[:1], projectHash=hashed(project))))
    write(path.parent.with_name("logs.json"), "[]")
    take_in(world, world.repository("other"))
    assert world.typed() == []
    take_in(world, project)
    whole = json.dumps(gemini_session(messages, projectHash=hashed(project), summary="Basket"), indent=2)
    write(path, whole[:300])
    world.index()
    assert world.typed() == ["read @a.md"] and problems(world)[0].startswith("not valid JSON")
    write(path, whole)
    world.index()
    assert world.typed() == ["read @a.md", "a new basket page"] and not problems(world)
    assert actions(world) == [("make", "ok"), ("pytest", "failed"), ("rm ?", "refused")]
    assert world.rows("select project, title from threads") == [(str(project), "Basket")]


def test_json_lines_whose_later_records_replace_earlier_ones(world, project):
    header = gemini_session([{"type": "user", "content": "build"}, {"type": "gemini", "content": "Wait"}])
    asked, reply = header.pop("messages")
    write(world.home / ".gemini/tmp/shop/.project_root", f"{project}\n")
    path = append(world.home / ".gemini/tmp/shop/chats/session-1.jsonl", header, asked, reply)
    append(path.parent / "g1/child.jsonl", header | {"sessionId": "g2", "kind": "subagent"}, asked)
    take_in(world, project)
    append(path, reply | {"content": "Built."}, {"$set": {"summary": "Building"}})
    world.index()
    assert sorted(world.column("select text from raw_events where source = 'gemini'")) == [
        "Building",
        "Built.",
        "build",
    ]


def test_a_folder_inside_the_project_is_found_from_the_paths_mentioned(world, project):
    call = {"name": "read_file", "args": {"file_path": f"{project}/web/src/a.ts"}, "status": "success"}
    messages = [{"type": "user", "content": "look"}, {"type": "gemini", "toolCalls": [call]}]
    session = gemini_session(messages, projectHash=hashed(project / "web"))
    write(world.home / ".gemini/tmp/x/chats/session-1.json", json.dumps(session))
    take_in(world, project)
    assert world.rows("select cwd, project from raw_events where role = 'user'") == [(f"{project}/web", str(project))]
