import random
import time
from datetime import date

import pytest

from mind_dag.sources.notes_grammar import Entity, Fix, close, parse_commit, parse_notes

DAY = date(2025, 3, 14)


def statuses(text: str) -> list[str | None]:
    return [entity.status for entity in parse_notes(text).entities]


def after_commit(note: str, subject: str) -> str | None:
    return close(parse_notes(note).entities, parse_commit(subject, DAY)[1])[0].status


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("problem: race in the token refresh\n\nfixed: the race", ["resolved"]),
        ("problem: race in refresh\nproblem: race in upload\n\nfixed: the race", ["open", "open", "resolved"]),
        ("fixed: login 500s\nproblem: login 500s", ["resolved", "open"]),
        ("problem: login 500s\nfixed: login button colour", ["open", "resolved"]),
        ("problem: login 500s\nfixed: raised the pool size", ["resolved"]),
        ("problem: login 500s\nfixed: shipped the new logo", ["open", "resolved"]),
        ("problem: login 500s\nfixed: updated the README", ["open", "resolved"]),
        ("problem: login 500s\nFix: maybe a larger pool", ["open"]),
        ("problem: login 500s. Fix: a larger pool?", ["open"]),
        ("problem: login 500s\nResolved: not yet", ["open"]),
        ("blocked: waiting on the API key\n\nunblocked: API key", ["resolved"]),
        ("problem: login 500s\ntried a restart\nfixed by raising the pool size", ["resolved", None]),
        ("problem: login 500s\ndecided: use uv\nfixed it", ["open", None]),
        ("- problem: login 500s\n  - Cause: a small pool\n  - Solution: a larger one", ["resolved"]),
        ("## Known issues\n### Login 500s\n**Status:** Fixed", ["resolved"]),
        ("next: add CSV export\n\ndone: CSV export", ["done"]),
        ("next: add CSV export\n\nAdded CSV export", ["done"]),
        ("- [ ] write the guide\n- [x] pick a name", ["open", "done"]),
    ],
)
def test_closing_within_a_file(text, expected):
    assert statuses(text) == expected


def test_later_means_by_date_in_a_file_written_newest_first():
    assert statuses("## 2025-03-02\nfixed: login 500s\n## 2025-03-01\nproblem: login 500s") == ["resolved"]
    assert statuses("## 2025-03-02\nproblem: login 500s\n## 2025-03-01\nfixed: login 500s") == ["open", "resolved"]
    same_day = "## 2025-03-02 pm\nfixed: login 500s\n## 2025-03-02 am\nproblem: login 500s\n## 2025-03-01"
    assert statuses(same_day) == ["resolved"]


@pytest.mark.parametrize(
    ("note", "subject", "status"),
    [
        ("problem: login 500s", "Fix the 500 on login (#41)", "resolved"),
        ("problem: login 500s", "fix(auth): login 500s", "resolved"),
        ("problem: login 500s", "auth: fix login 500 by widening the connection pool", "resolved"),
        ("blocked: uploads time out", "[OPS-7] Fixed upload timing out", "resolved"),
        ("problem: importer crashes on empty files", "Fix crash when the importer gets an empty file", "resolved"),
        ("problem: 登录页面崩溃", "fix: 登录页面崩溃", "resolved"),
        ("problem: login 500s", "Log login 500s", "open"),
        ("problem: login 500s", "Fix login 404s", "open"),
        ("problem: login 500s", "Fix the test for login 500s", "open"),
        ("problem: login 500s", 'Revert "Fix login 500s"', "open"),
        ("problem: login is broken", "Fix login button colour", "open"),
        ("problem: CSV export drops the header row", "Fix PDF export dropping the header row", "open"),
        ("problem: login form loses focus on submit", "fix(signup): form loses focus on submit", "open"),
        ("problem: Safari drops the session cookie", "Fix session cookie dropped in Firefox", "open"),
        ("problem: login page is slow on tablets", "Fix login page", "open"),
        ("next: add CSV export", "Add CSV export", "done"),
        ("next: add CSV export for reports", "feat: CSV export", "done"),
        ("next: fix the flaky upload test", "Fix flaky upload test", "done"),
        ("next: add CSV export", "Add PDF export", "open"),
        ("next: add CSV export", "WIP: CSV export", "open"),
        ("next: add CSV export", "docs: plan CSV export", "open"),
        ("next: add CSV export and PDF import", "Add CSV export", "open"),
        ("next: add tests", "Fix tests", "open"),
    ],
)
def test_closing_by_commit(note, subject, status):
    assert after_commit(note, subject) == status


def test_a_fix_closes_nothing_that_came_after_it():
    entities = parse_notes("## 2025-03-15\nbug: login 500s\ndecided: use uv\n## 2025-03-14\nbug: login 500s").entities
    closed = close(entities, [Fix("login 500s", DAY)])
    assert closed[:2] == entities[:2]
    assert [entity.status for entity in closed] == ["open", None, "resolved"]


def test_closing_is_quick_at_scale():
    pick = random.Random(0)
    words = [f"word{number}" for number in range(300)]
    entities = [Entity("issue", " ".join(["api", *pick.sample(words, 5)]), status="open") for _ in range(500)]
    fixes = [Fix(" ".join(["api", *pick.sample(words, 5)]), DAY) for _ in range(4999)] + [Fix(entities[0].title, DAY)]
    start = time.process_time()
    closed = close(entities, fixes)
    assert time.process_time() - start < 5
    assert closed[0].status == "resolved"
    assert sum(entity.status == "resolved" for entity in closed) < 5


@pytest.mark.parametrize(
    "message",
    [
        "fix failing test",
        "Add a cache because the API is slow",
        "Speed up start\n\nProblem: start takes 9 s.\nSolution: import lazily.",
        "Handle nulls\n\nBug: 1234\nIssue: the parser is broken\n- [ ] update the changelog",
        "next: bump to 15",
        "memory: free the buffer",
        "key: always rotate on start",
        "Use map instead of a loop\n\nTried a loop first. It turns out that it was slow.",
        "Keep the flag\n\nIt would be gone by now if we had\ndecided to drop the old client.",
        "Quote a review\n\n> decided: use Redis\n# decided: use Mongo",
    ],
)
def test_an_ordinary_commit_gives_only_its_fix(message):
    entities, fixes = parse_commit(message, DAY)
    assert entities == []
    assert [fix.day for fix in fixes] == [DAY]


def test_a_commit_that_spells_out_its_notes():
    message = (
        "Move jobs to the database\n\nWe chose Postgres over\nRedis because it is already there.\n\n"
        "Gotcha: locks outlive the job -> release them\nNext: drop the old queue\nSigned-off-by: A <a@example.com>"
    )
    entities, fixes = parse_commit(message, DAY)
    assert [(entity.type, entity.title, entity.line, entity.day) for entity in entities] == [
        ("decision", "Postgres over Redis", 3, DAY),
        ("gotcha", "locks outlive the job", 6, DAY),
        ("next", "drop the old queue", 7, DAY),
    ]
    assert fixes == [Fix("Move jobs to the database", DAY, fixing=False)]


def test_an_empty_commit_message():
    assert parse_commit("\n# a comment\n", DAY) == ([], [])
