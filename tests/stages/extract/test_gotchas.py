import json

import pytest

from mind_dag.core.errors import MindError
from mind_dag.stages.extract.gotchas import Gotcha, add_gotcha, load_gotchas, matching


def test_bundled_gotchas_are_few_and_tied_to_frameworks(tmp_path):
    gotchas = load_gotchas(tmp_path)
    assert 10 <= len(gotchas) <= 15
    assert all(gotcha.bundled and gotcha.workaround and gotcha.stack_tags for gotcha in gotchas)
    assert matching(gotchas, ["python", "typescript", "javascript", "go", "rust", "docker"]) == []
    assert matching(gotchas, ["django"])


@pytest.mark.parametrize(
    ("tag", "stack", "matches"),
    [
        ("Next.js", "nextjs", True),
        ("nextjs", "Next.js 15", True),
        ("Tailwind CSS", "tailwind", True),
        ("react", "nextjs", True),
        ("nextjs", "react", False),
        ("go", "django", False),
        ("java", "javascript", False),
        ("c", "c++", False),
    ],
)
def test_tags_match_whole(tag, stack, matches):
    assert bool(matching([Gotcha("title", "", (tag,))], [stack])) is matches


def test_the_users_come_first_and_then_the_most_severe():
    gotchas = [
        Gotcha("bundled", "", ("vue",), "critical", bundled=True),
        Gotcha("everywhere", "", (), "info"),
        Gotcha("severe", "", ("vue",), "critical"),
    ]
    assert [gotcha.title for gotcha in matching(gotchas, ["vue"])] == ["severe", "everywhere", "bundled"]
    assert [gotcha.title for gotcha in matching(gotchas, [])] == ["everywhere"]


def test_adding_keeps_other_entries_and_unknown_fields(tmp_path):
    old = {"id": "0a1b2c3d", "title": "Old", "severity": "loud", "mine": {"a": 1}}
    (tmp_path / "global_edges.json").write_text(json.dumps([old]))
    add_gotcha(tmp_path, "Café", "first try", ["vue"])
    add_gotcha(tmp_path, "café", "second try", ["Vue.js"])
    assert json.loads((tmp_path / "global_edges.json").read_text())[0] == old
    assert [gotcha for gotcha in load_gotchas(tmp_path) if not gotcha.bundled] == [
        Gotcha("Old", ""),
        Gotcha("Café", "second try", ("vue",)),
    ]


def test_adding_needs_a_title_but_no_home_yet(tmp_path):
    with pytest.raises(MindError, match="needs a title"):
        add_gotcha(tmp_path, " ", "", [])
    add_gotcha(tmp_path / "new", "First", "", [])
    assert load_gotchas(tmp_path / "new")[0] == Gotcha("First", "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[{", "not valid JSON"),
        ("{}", "expected a JSON array"),
        ("[3]", "entry 1 is not an object"),
        ('[{"title": "a"}, {}]', "entry 2 has no title"),
        ('[{"title": "a", "stack_tags": "vue"}]', "entry 1 has stack_tags"),
    ],
)
def test_a_corrupt_file_is_named_and_left_alone(tmp_path, content, cause):
    path = tmp_path / "global_edges.json"
    path.write_text(content)
    with pytest.raises(MindError, match=f"global_edges.json: {cause}"):
        load_gotchas(tmp_path)
    with pytest.raises(MindError, match=cause):
        add_gotcha(tmp_path, "New", "", [])
    assert path.read_text() == content
