from agent_support import context, payload
from fake_model import FakeModel
from support import block, commit

PNPM, NPM = "Always use pnpm, never npm.", "Always use npm, never pnpm."


def told(world, project):
    """All that an agent there reads: the block, and what the hooks add."""
    opening = context(world, "session-start", payload(project, source="startup"))
    prompt = context(world, "prompt", payload(project, prompt="Shall I use pnpm or npm, tabs or spaces?"))
    return (block(project) if any(project.glob("CLAUDE*.md")) else "") + opening + prompt


def test_of_a_rule_and_a_commits_decision_the_later_is_told(world, project):
    world.session(project).user(PNPM)
    commit(project, "Switch\n\nDecided: use npm instead of pnpm because CI has it", day=2)
    world.init(project)
    assert "CI has it" in block(project) and "Always use pnpm" not in told(world, project)
    world.session(project, day=4).user(PNPM)
    world.index()
    assert PNPM in block(project) and "CI has it" not in told(world, project)


def test_a_confirmed_rule_is_not_told_beside_one_that_contradicts_part_of_it(world, project):
    world.init(project)
    world.mind("remember", "Always use tabs, and never push to main.")
    world.mind("remember", "Always use spaces.")
    assert "spaces" in told(world, project) and "tabs" not in told(world, project)


def test_a_projects_rule_goes_before_the_users(world, project):
    other = world.repository("other")
    world.session(project).user(PNPM)
    world.init(project, other)
    world.mind("remember", "--user", NPM)
    assert PNPM in told(world, project) and NPM not in told(world, project) and NPM in told(world, other)


def test_an_observation_never_overrules_the_owner(world, project, tmp_path):
    world.configure(FakeModel(tmp_path, findings={"Always use npm": {"type": "gotcha"}}).config())
    world.session(project).user("Why is the install failing?").assistant(NPM)
    world.init(project)
    assert f"Observed: {NPM}" in told(world, project)
    world.mind("remember", "--user", PNPM)
    assert PNPM in told(world, project) and NPM not in told(world, project)


def test_a_command_that_a_rule_bans_is_not_offered(world, project):
    for day in range(2):
        world.session(project, day=day).user("Run the tests").bash("npm test")
    world.init(project)
    assert "`npm test`" in block(project)
    world.session(project, day=3).user(PNPM)
    world.index()
    assert "`npm test`" not in block(project)
