from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mind_dag.sources.notes_grammar import ProjectState, parse_notes


def read(text: str) -> list[tuple[str, str]]:
    return [(entity.type, entity.title) for entity in parse_notes(text).entities]


def days(text: str) -> list[date | None]:
    return [entity.day for entity in parse_notes(text).entities]


def test_comments_code_and_the_generated_block_are_skipped():
    notes = parse_notes(
        "<!-- How to write\ndecided: like this -->\n"
        "````md\n```\ndecided: in a fence\n```\n````\n"
        "<!-- MIND:CONTEXT - generated -->\n## Gotchas\n- an old one\n<!-- MIND:END -->\n"
        "- a plain bullet\n"
        "learned: `<!--` opens a comment\n"
        "decided: ship it\n"
    )
    assert [(entity.line, entity.title) for entity in notes.entities] == [
        (13, "`<!--` opens a comment"),
        (14, "ship it"),
    ]
    assert notes.problems == []


@pytest.mark.parametrize("opener", ["```", "<!-- oops"])
def test_an_unclosed_opener_is_reported_and_hides_no_later_note(opener):
    notes = parse_notes(f"{opener}\nx = 1\n\ndecided: ship it")
    assert [entity.title for entity in notes.entities] == ["ship it"]
    assert [line for line, _ in notes.problems] == [1]


def test_a_generated_block_with_no_end_is_not_imported():
    notes = parse_notes("<!-- MIND:CONTEXT -->\ndecided: ship it")
    assert notes.entities == []
    assert "MIND:END" in notes.problems[0][1]


def test_wrapped_lines_join_even_across_feedback():
    (entity,) = parse_notes("- decided: keep one queue\n<!-- MIND: Why? -->\n  because order matters").entities
    assert (entity.title, entity.reasoning, entity.text) == (
        "keep one queue",
        "order matters",
        "- decided: keep one queue",
    )


def test_unpunctuated_notes_stay_apart():
    first = "the staging cluster is the only one that the nightly job can read from"
    assert read(f"learned that {first}\nfixed the cron entry\ndecided: stop\nlunch") == [
        ("learning", first),
        ("issue", "the cron entry"),
        ("decision", "stop"),
    ]


def test_headings_give_bullets_their_type():
    assert read(
        "## Key Decisions\n- One binary\n  - about 9 MB\n"
        "## ⚠️ Gotchas & pitfalls\n### Build\n- the cache failed us twice\n- None yet\n---\n- after the rule\n"
        "## Known issues\n- Slow start\n"
        "## Lessons learned\n- Backend:\n  - Pools leak\n"
        "## Debugging auth issues\n- looked at the logs\n\n"
        "**Next steps:**\n1. Write the guide\n\nSome prose.\n- a stray bullet\n"
        "## Release checklist\n- [ ] tag it\n"
    ) == [
        ("decision", "One binary"),
        ("gotcha", "the cache failed us twice"),
        ("issue", "Slow start"),
        ("learning", "Pools leak"),
        ("next", "Write the guide"),
    ]


def test_a_decision_written_as_a_record():
    first, second = parse_notes(
        "## Decisions\n### Store times in UTC (2025-03-04)\n**Why:** two offices\n**Alternatives:** local time, TAI\n"
        "- touches the importer\n"
        "### Search\n**What:** Use FTS5\n\n**Details:**\n- porter stemming\n"
    ).entities
    assert (first.title, first.reasoning, first.day) == ("Store times in UTC", "two offices", date(2025, 3, 4))
    assert (first.alternatives, first.confidence) == (("local time", "TAI"), 0.7)
    assert (second.title, second.day) == ("Use FTS5", None)


def test_project_state():
    notes = parse_notes(
        "## Project State\n- **Goal:** Ship v1.\n- Stack: Next.js, Postgres (Neon, EU)\n- Blocked: legal review\n"
        "## 2025-03-04\nGoal: get home early\nblocked: no test card"
    )
    assert notes.state == ProjectState("Ship v1", ("Next.js", "Postgres (Neon, EU)"), "legal review")
    assert [(entity.title, entity.status) for entity in notes.entities] == [("no test card", "blocked")]


def test_an_untouched_template_is_empty():
    notes = parse_notes("## Project State\n- Goal: (describe your goal)\n- Stack: (add your stack)\n- Blocked: None\n")
    assert (notes.state, notes.entities) == (ProjectState(), [])


@pytest.mark.parametrize(
    "heading",
    [
        "## 2025-03-14",
        "# 2025/3/14",
        "## 2025-03-14 09:30:00\n## A topic",
        "## 2025-03-14T09:30:00Z (continued)",
        "## 2025-03-14 | Fixed the importer | mood: fine",
        "## 2025-03-14\n### Afternoon",
        "## 03/14/2025",
        "## 14/03/25",
        "## 14.03.2025",
        "## Friday, March 14th, 2025",
        "### 14 Mar 2025",
        "## Session 4 - 2025-03-14",
        "## 2025年3月14日",
        "**2025-03-14**",
        "2025-03-14\n----------",
    ],
)
def test_date_headings(heading):
    assert days(f"{heading}\ndecided: ship it") == [date(2025, 3, 14)]


def test_a_note_may_carry_its_own_date():
    assert days("## 2025-03-14\n- [2025-01-02] decided: one\n- decided: two (2025-01-03)\n- decided: three") == [
        date(2025, 1, 2),
        date(2025, 1, 3),
        date(2025, 3, 14),
    ]


def test_a_standing_section_below_the_log_is_undated():
    assert days("## 2025-03-14\ndecided: ship it\n## Gotchas\n- mind the gap") == [date(2025, 3, 14), None]


@pytest.mark.parametrize(
    ("before", "after", "day"),
    [
        ("", "## 25/02/2025", date(2025, 2, 1)),
        ("", "## 02/25/2025", date(2025, 1, 2)),
        ("## 2025-01-30", "## 2025-02-03", date(2025, 2, 1)),
    ],
)
def test_other_headings_settle_an_ambiguous_date(before, after, day):
    notes = parse_notes(f"{before}\n## 01/02/2025\ndecided: ship it\n{after}")
    assert (notes.entities[0].day, notes.problems) == (day, [])


@pytest.mark.parametrize("written", ["01/02/2025", "2025-02-30", "March 14"])
def test_an_unclear_date_is_reported_and_not_guessed(written):
    notes = parse_notes(f"## 2024-06-01\n## {written}\ndecided: ship it")
    assert notes.entities[0].day is None
    ((line, cause),) = notes.problems
    assert line == 2
    assert written in cause


PIECES = [
    *("\n", "\n\n", "## ", "- ", "  ", "[x] ", "[ ] ", "**", "`", "```", "<!--", "-->", "---", "(", ")", "|", ": "),
    *("decided", "problem", "fixed", "next", "Why", "What", "KEY", "Decisions", "Gotchas", " by ", " because ", " - "),
    *("2025-03-14", "01/02/2025", "login ", "cache ", "\u2028", "İ", "ſep 1 2025", "٣"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
def test_every_entity_points_at_its_line(text):
    lines = text.split("\n")
    for entity in parse_notes(text).entities:
        assert entity.text == lines[entity.line - 1]
        assert entity.title.strip()
        assert 0 < entity.confidence <= 1


@pytest.mark.parametrize("slip", ["<!--\n```\n-->\n", "- ```\ndecided: use code\n```\n\n", "````\nopen\n\n"])
def test_fences_after_a_slip_are_still_found(slip):
    notes = parse_notes(f"{slip}decided: use NATS\n\n```\ndecided: use more code\n```\n\ndecided: use Redis\n")
    assert [entity.title for entity in notes.entities] == ["use NATS", "use Redis"]
