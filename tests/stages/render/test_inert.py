import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import block, write

from mind_dag.core.markers import END, START, read_block, with_block
from mind_dag.stages.render.inert import code, in_full, inline


@pytest.mark.parametrize(
    "text",
    [
        "Run `uv run pytest -k 'a and b'` **first**, see [docs](https://example.com/a_b).",
        r"Mail dev@example.com; 1 < 2 in C:\new\1 costs 2 @ 5 & more",
        "`@types/node` is fine",
        "می\u200cخواهم 👩\u200d💻 日本語",
    ],
)
def test_ordinary_text_reads_as_written(text):
    assert inline(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" one\r\n\ttwo\u2028three ", "one two three"),
        ("a\x00\u202e\u200b\u200d\U000e0041\ud800b", "ab"),
        (END, "<! -- MIND:END ->"),
        ("<!\u200b-- hidden", "<! -- hidden"),
        ("```sh\nls\n```", "`sh ls`"),
        ("~~~ open", "~~ open"),
        ("don`t", "don't"),
        ("read @docs/a.md, then (@~/b).", "read `@docs/a.md`, then (`@~/b`)."),
        ("**@a.md**", "**`@a.md`**"),
        ("`a`@b", "`a` `@b`"),
        ("\\`a @b`", "\\ `a @b`"),
        ('<a b="`"> @c`', '`<a` b="`"> @c`'),
        ("Fold logs into <details open> blocks.", "Fold logs into `<details open>` blocks."),
        ("No <b>bold</b>, no List<int>", "No `<b>bold</b>`, no `List<int>`"),
        ("<textarea is left open", "`<textarea` is left open"),
        ("See ![logo](https://img.example/a.png)", "See `![logo](https://img.example/a.png)`"),
        ("# of retries is 3", "\\# of retries is 3"),
        ("[wip]: draft", "\\[wip]: draft"),
    ],
)
def test_structure_and_imports_are_disarmed(text, expected):
    assert inline(text) == expected


def test_long_text_is_cut_at_a_word():
    assert inline("alpha beta, gamma delta", 16) == "alpha beta…"
    assert inline("run `alpha beta gamma delta`", 20) == "run `alpha beta`…"
    assert inline("語" * 500) == "語" * 299 + "…"
    assert inline("x" * 300) == "x" * 300


@pytest.mark.parametrize(
    ("text", "expected"),
    [("ls  -l\n/tmp", "`ls -l /tmp`"), ("echo `date`", "`` echo `date` ``"), ("```", "`` ` ``"), (" ", "")],
)
def test_code_is_one_span(text, expected):
    assert code(text) == expected


PARTS = [START, END, "<!", "--", "@a.md", "@", "```", "~~~", "word ", *"`\\\n *<>-\u200b"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.sampled_from([1, 12, 40, 300]))
def test_nothing_escapes_the_bullet(text, limit):
    assert len(inline(text, limit)) <= limit
    for safe in (inline(text, limit), code(text)):
        assert not re.search(r"\n|<!--|-->|```|^~~~", safe)
        prose = re.sub(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)", " ", safe)
        assert not re.search(r"`|(?<!\w)@\w", prose)
        assert read_block(with_block(b"", f"- {safe}")) == f"- {safe}"


MARKUP = ["<b>", "</b>", "<a href='x'>", "<details", "<?", "<!X", "![a](b)", "[a]: ", "word", "@a", *"`\\ <>#!"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=8).map("".join))
def test_a_markdown_parser_finds_no_markup_in_a_line(text):
    tokens = MarkdownIt().parse(f"- {in_full(text)}")
    found = {each.type for token in tokens for each in (token, *(token.children or ()))}
    assert found.isdisjoint({"html_inline", "html_block", "image", "heading_open", "blockquote_open"})


def test_a_long_line_is_told_with_its_exception_or_not_at_all(world, project):
    tables = ", ".join(f"archive_{year}_orders" for year in range(2005, 2021))
    rule, note = f"Never write to {tables} unless a restore is under way.", f"we drop {tables} except in production"
    write(project / ".mind" / "MEMORY.md", f"decided: {note}\n")
    world.session(project).user(rule)
    world.init(project)
    assert rule in block(project) and "drop archive" not in block(project)
