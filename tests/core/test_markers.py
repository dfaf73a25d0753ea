import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.markers import END, START, own_text, read_block, with_block, without_block

BOM = codecs.BOM_UTF8
BLOCK = f"{START}\n- rule\n{END}\n".encode()
FRONT = b"---\ntitle: x\n---\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", BLOCK),
        (b"# Mine", BLOCK + b"\n# Mine"),
        (b"\n", BLOCK + b"\n\n"),
        (BOM, BOM + BLOCK),
        (BOM + b"# Mine\n", BOM + BLOCK + b"\n# Mine\n"),
        (b"a\r\nb\n", BLOCK.replace(b"\n", b"\r\n") + b"\r\na\r\nb\n"),
        (FRONT + b"# Mine\n", FRONT + BLOCK + b"\n# Mine\n"),
        (BOM + FRONT, BOM + FRONT + BLOCK),
        (FRONT[:-1], FRONT + BLOCK[:-1]),
        (b"---\nonly a rule\n", BLOCK + b"\n---\nonly a rule\n"),
        (b"---\n" + BLOCK + b"---\n", b"---\n" + BLOCK + b"---\n" + BLOCK),
        (b"Title\n=======\n", BLOCK + b"\nTitle\n=======\n"),
    ],
)
def test_a_new_block_goes_first_and_comes_out_cleanly(before, after):
    assert read_block(before) is None
    assert with_block(before, "- rule") == after
    assert read_block(after) == "- rule"
    assert without_block(after) == before


def test_a_block_stays_where_the_user_put_it():
    content = "é\n".encode() + BLOCK + b"\nafter"
    assert with_block(content, "- new") == content.replace(b"- rule", b"- new")
    assert without_block(content) == "é\n\nafter".encode()


def test_a_file_converted_to_crlf_gains_no_second_block():
    content = (BLOCK + b"\nmine\n").replace(b"\n", b"\r\n")
    assert with_block(content, "a\nb") == content.replace(b"- rule", b"a\r\nb")


def test_another_version_of_the_start_marker_is_taken_over():
    assert with_block(f"<!-- MIND:CONTEXT v2, hands off -->\nold\n{END}\n".encode(), "- rule") == BLOCK


@pytest.mark.parametrize(
    "example",
    [
        b"```md\n" + BLOCK + b"```\n",
        b"~~~\n```\n" + BLOCK + b"~~~\n",
        b"````\n```\n" + BLOCK + b"```\n````\n",
        f"- ```\n  {START}\n  ```\n".encode(),
        f"See {START} and `{END}`.\n{START} text <!-- more -->\n    {END}\n".encode(),
        b"```\n<<<<<<< HEAD\n=======\n>>>>>>> main\n```\n",
        b"```one line```\n",
        b"    ```\ntext\n",
    ],
)
def test_examples_are_not_markers(example):
    assert read_block(example) is None
    assert read_block(example + BLOCK) == "- rule"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"a\n{START}\nmine\n".encode(), "line 2: MIND:CONTEXT is never closed"),
        (f"a\n{END}\n{START}\n".encode(), "line 2: MIND:END has no"),
        (f"{START}\nmine\n".encode() + BLOCK, "line 3: a second"),
        (BLOCK + BLOCK, "line 4: a second"),
        (BLOCK + END.encode(), "line 4: MIND:END has no"),
        (b"a\n```\n" + BLOCK, "line 2: this code fence is never closed"),
        (b"a\r\n<<<<<<< HEAD\r\nb\r\n=======\r\nc\r\n>>>>>>> main\r\n", "line 2: there is a merge conflict"),
        (b"a\ncaf\xe9\n", "line 2: the text is not valid UTF-8"),
        ("# Mine\n".encode("utf-16"), "line 1: the text is UTF-16"),
        ("# Mine\n".encode("utf-16-le"), "line 1: the text is UTF-16"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(content, message):
    for action in (read_block, without_block, lambda content: with_block(content, "x")):
        with pytest.raises(MindError, match=message):
            action(content)


def test_the_body_is_no_template():
    assert read_block(with_block(BLOCK, r"C:\new \1 \g<0>")) == r"C:\new \1 \g<0>"


@pytest.mark.parametrize("body", [END, f"a\n{START}", "```"])
def test_a_body_that_would_break_the_block_is_refused(body):
    with pytest.raises(MindError, match="not written"):
        with_block(b"mine\n", body)


def test_a_splice_that_harmed_the_users_text_would_be_caught(monkeypatch):
    monkeypatch.setattr(markers, "_splice", lambda content, body: BLOCK)
    with pytest.raises(MindError, match="not written"):
        with_block(b"mine\n", "- rule")


def test_own_text_makes_the_best_of_any_file():
    assert own_text(BOM + BLOCK + b"\nmine\r\n") == "mine\n"
    assert own_text((BLOCK.decode() + "\nmine\n").encode("utf-16")) == "mine\n"
    assert own_text(f"{START}\none\n".encode() + BLOCK + b"two\n" + BLOCK) == "one\ntwo\n"
    assert own_text(b"caf\xe9\nmine") == "caf\ufffd\nmine"


PARTS = [
    BOM,
    BLOCK,
    FRONT,
    b"---",
    b"+++",
    b"\n",
    b"\r\n",
    b"\r",
    b"```",
    b"~~~",
    b"    ",
    b"- ",
    "é".encode(),
    b"\xff",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=9).map(b"".join), st.sampled_from(["", "a", "a\n\n- b"]))
def test_every_accepted_file_gets_its_bytes_back(content, body):
    assert isinstance(own_text(content), str)
    try:
        had_block = read_block(content) is not None
    except MindError:
        return
    written = with_block(content, body)
    assert read_block(written) == body
    assert with_block(written, body) == written
    assert without_block(written) == (without_block(content) if had_block else content)
