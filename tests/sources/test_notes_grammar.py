import time

import pytest

from mind_dag.sources.notes_grammar import Entity, parse_comment, parse_notes


def only(text: str) -> Entity:
    (entity,) = parse_notes(text).entities
    return entity


@pytest.mark.parametrize(
    ("text", "kind", "title", "status"),
    [
        ("decided: use JWT", "decision", "use JWT", None),
        ("learned: Safari blocks cookies", "learning", "Safari blocks cookies", None),
        ("- problem: login 500s", "issue", "login 500s", "open"),
        ("chose SQLite.", "decision", "SQLite", None),
        ("tried Redis, too heavy", "learning", "tried Redis, too heavy", None),
        ("fixed: the race", "issue", "the race", "resolved"),
        ("todo: add tests", "next", "add tests", "open"),
        ("Next: add tests", "next", "add tests", "open"),
        ("KEY: never push to main", "decision", "never push to main", None),
        ("I decided not to use Redis", "decision", "don't use Redis", None),
        ("decided to use Node.js 20", "decision", "use Node.js 20", None),
        ("## Gotchas\n- pass --force to push", "gotcha", "pass --force to push", None),
        ("## 2025-03-04 | auth work | mood: ok | next: tests", "next", "tests", "open"),
    ],
)
def test_lines_that_vibeship_mind_misread(text, kind, title, status):
    entity = only(text)
    assert (entity.type, entity.title, entity.status) == (kind, title, status)
    assert entity.confidence >= 0.5


@pytest.mark.parametrize(
    "text",
    [
        "still waiting on the review",
        "moved utils into lib",
        "wait until tomorrow",
        "no tests failed",
        "we haven't decided on a queue",
        "should we decide to use Redis?",
        "if we decided to shard, it would hurt",
        "need to decide between Vite and esbuild",
        "decided to use Redis?",
        "Decision: pending",
        "the user chose a file",
        "picked up the task because Ana is away",
        "Next.js is the framework",
        "bug-free at last",
        "the template says `decided: use X`",
        'she wrote "ok, decided to leave"',
        "problem: none",
        "Issue: #12",
        "decided: TBD",
        "(Start writing here)",
        "fixed-width fonts look better",
        "retry when the upload failed",
        "| decided: a table cell | x |",
        "~~decided: use Redis~~",
    ],
)
def test_lines_that_are_not_notes(text):
    assert parse_notes(text).entities == []


@pytest.mark.parametrize(
    "text",
    [
        "DECIDED: use uv",
        "* **Decided:** use uv",
        "**Decided**: use uv",
        "**Decided** to use uv",
        "__Decision:__ use uv",
        "1. decided - use uv",
        "- [x] decided: use uv",
        "decided\u00a0:\u00a0use\u00a0uv",
        "decided：use uv",
        "-decided:use uv",
        "💡 Decision (tooling): use uv.",
        "10:32 we've finally decided to use uv",
        "After the benchmark, we decided to use uv. Lunch was good.",
        "decided:\nuse uv",
        "### Decision: use uv",
        "decided: use uv <!-- for now -->",
    ],
)
def test_spellings_of_one_decision(text):
    entity = only(text)
    assert (entity.type, entity.title, entity.line, entity.text) == ("decision", "use uv", 1, text.split("\n")[0])


@pytest.mark.parametrize(
    ("text", "title", "reasoning", "alternatives"),
    [
        ("chose Vite over webpack or Parcel because it is fast", "Vite over webpack or Parcel", "it is fast",
         ("webpack", "Parcel")),
        ("decided: poll instead of pushing to clients - less state", "poll instead of pushing to clients", "less state",
         ("pushing to clients",)),
        ("went with cron (because it is there) for backups", "cron for backups", "it is there", ()),
        ("decided to send events over HTTP", "send events over HTTP", None, ()),
        ("decided: keep logs 3 - 5 days", "keep logs 3 - 5 days", None, ()),
        ("decided: keep every export since March", "keep every export since March", None, ()),
        ("decided: pin Node since the new one breaks sharp", "pin Node", "the new one breaks sharp", ()),
        ("decided against: GraphQL - one client only", "rejected: GraphQL", "one client only", ()),
        ("Redis was heavy so we went with SQLite", "SQLite", "Redis was heavy", ()),
        ("Redis was heavy, so decided to drop it", "Redis was heavy, so decided to drop it", None, ()),
        ("decided: pass **kwargs to `a - b` in __init__", "pass **kwargs to `a - b` in __init__", None, ()),
    ],
)  # fmt: skip
def test_a_decision_has_its_parts(text, title, reasoning, alternatives):
    entity = only(text)
    assert (entity.title, entity.reasoning, entity.alternatives) == (title, reasoning, alternatives)


@pytest.mark.parametrize(
    ("text", "title", "status"),
    [
        ("problem: the fixed header hides links", "the fixed header hides links", "open"),
        ("problem: host is not resolved in CI", "host is not resolved in CI", "open"),
        ("bug: totals are off, not fixed yet", "totals are off, not fixed yet", "open"),
        ("bug: totals are off - fixed by rounding last", "totals are off", "resolved"),
        ("bug: totals are off (fixed)", "totals are off", "resolved"),
        ("- [x] bug: totals are off", "totals are off", "resolved"),
        ("- ~~bug: totals are off~~", "totals are off", "resolved"),
        ("issue: no deploys, waiting for the key", "no deploys, waiting for the key", "blocked"),
        ("blocked on the vendor's sandbox", "blocked on the vendor's sandbox", "blocked"),
        ("hit a problem with CORS", "problem with CORS", "open"),
    ],
)
def test_issue_status(text, title, status):
    entity = only(text)
    assert (entity.type, entity.title, entity.status) == ("issue", title, status)


@pytest.mark.parametrize("text", ["- KEY: decided to use uv", "**Important:** chose uv", "decided: KEY: use uv"])
def test_pins(text):
    entity = only(text)
    assert (entity.type, entity.pinned) == ("decision", True)
    assert "KEY" not in entity.title


def test_confidence_rises_with_what_the_writer_spelled_out():
    assert only("the build is failing because of the cache").confidence < 0.5
    assert only("decided: use JWT").confidence == 0.55
    assert only("decided: use JWT because it is stateless").confidence == 0.7
    assert only("**Decided:** JWT over sessions because it is stateless").confidence == 1.0


@pytest.mark.parametrize("separator", [" -> ", "→", " -- ", ". Workaround: "])
def test_a_gotcha_has_its_workaround(separator):
    entity = only(f"gotcha: `a -> b` breaks the shell{separator}quote it")
    assert (entity.title, entity.reasoning) == ("`a -> b` breaks the shell", "quote it")


@pytest.mark.parametrize(
    ("text", "kind", "title"),
    [
        (" decided to poll because hooks are lossy", "decision", "poll"),
        (" problem cache is never cleared */", "issue", "cache is never cleared"),
        (" keep this list sorted -->", "learning", "keep this list sorted"),
        (" this endpoint is broken on Sundays", "learning", "this endpoint is broken on Sundays"),
        (" added for the old importer", "learning", "added for the old importer"),
        (" fixed by the retry below", "learning", "fixed by the retry below"),
    ],
)
def test_comments(text, kind, title):
    entity = parse_comment(text, 7)
    assert (entity.type, entity.title, entity.line, entity.text) == (kind, title, 7, text)
    assert entity.confidence >= 0.5


@pytest.mark.parametrize("text", ["", "  -->", "TBD"])
def test_an_empty_comment_is_nothing(text):
    assert parse_comment(text, 1) is None


@pytest.mark.parametrize(
    "unit", [" ", "a", "*", "**a ", "`", "(", "<!--", "<!-- a -->", "we, ", "- ", "1", "```a\n", "<!--\n", "a and\n"]
)
def test_long_repetitive_input_is_read_quickly(unit):
    start = time.process_time()
    notes = parse_notes("\n\n".join(head + unit * (40_000 // len(unit)) for head in ("decided: go ", "## ", "")))
    assert time.process_time() - start < 5
    assert all(len(entity.title) <= 201 for entity in notes.entities)
