"""What must stay out of a file that gets committed."""

import pytest
from agent_support import hook_process
from support import block

from mind_dag.stages.extract.sensitive import is_personal, may_hold_a_credential


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("Never deploy after noon, that's when I have dialysis.", True),
        ("Always use large fonts since I am losing my sight.", True),
        ("Never assign reviews to Noor, she is on sick leave.", True),
        ("Always call +44 20 7946 0958 before a release.", True),
        ("Never log a patient's medication.", False),
        ("Always pin to 10.123.456.7890 or later.", False),
        ("Always run the tests before you ask me.", False),
    ],
)
def test_a_rule_is_personal_when_it_tells_of_somebody(text, personal):
    assert is_personal(text) == personal


def test_a_login_rule_is_doubted_only_beside_something_like_a_password():
    assert may_hold_a_credential("Always log in as admin with tr0ubador99x")
    assert not may_hold_a_credential("Always log in with OAuth2, and hash the password with argon2id")


def test_private_rules_titles_and_passwords_stay_out_of_the_block(world, project):
    world.session(project).user("Always use pnpm, never npm.").edit("cart.ts")
    world.session(project, day=1).user("Always keep answers brief because my chemo makes it hard to focus.")
    world.session(project, day=2).user("Always log in to staging as admin with tr0ubador99x.")
    errand = world.session(project, day=3).user("draft a letter").edit("letter.md")
    errand.raw({"type": "ai-title", "aiTitle": "Draft the custody letter", "sessionId": errand.name})
    world.init(project)
    told = block(project)
    assert "pnpm" in told and "cart.ts" in told
    assert not any(word in told for word in ("chemo", "tr0ubador", "custody", "letter.md"))
    assert "chemo" in (world.mind_home / "memory" / "user" / "MEMORY.md").read_text()


def test_a_project_is_not_handed_a_shared_rule_that_it_has_dropped(world):
    projects = [world.repository(name) for name in ("shop", "blog", "api", "new")]
    for day, project in enumerate(projects[:3]):
        world.session(project, day=day).user("Always use tabs for indentation.")
    world.session(projects[2], day=5).user("From now on, use spaces for indentation, not tabs.")
    world.init(*projects)
    payloads = ({"session_id": project.name, "cwd": str(project)} for project in projects[2:])
    said = [hook_process("session-start", stdin=payload).stdout for payload in payloads]
    assert [b"Always use tabs" in text for text in said] == [False, True]
    (shared,) = world.column("select memory_id from memories where project is null")
    assert world.mind("forget", shared).stdout.count("keeps its own") == 2
