import subprocess
import sys

import pytest

from mind_dag.core.markdown import code_lines, fences, typed_fences, without, without_code


@pytest.mark.parametrize(
    ("text", "lines", "closed"),
    [
        ("a\n```py\nx\n```\nb", {1, 2, 3}, True),
        ("a\r\n~~~\r\nx\r\n~~~\r\nb\r\n", {1, 2, 3}, True),
        ("````\n```\nx\n```\n````\nb", {0, 1, 2, 3, 4}, True),
        ("<details>\n```\nx\n```\n</details>", {1, 2, 3}, True),
        ("- a\n\n      ```\n      x\n      ```\n- b", {2, 3, 4}, True),
        ("> ```\n> x\nb", {0, 1}, False),
        ("a\rb\n```\nx", {1, 2}, False),
        ("```\n```", {0, 1}, True),
        ("```", {0}, False),
    ],
)
def test_fenced_lines(text, lines, closed):
    assert code_lines(text) == lines
    (fence,) = fences(text)
    assert fence.closed is closed
    assert text[fence.start : fence.end].split("\n") == text.split("\n")[min(lines) : max(lines) + 1]


def test_code_is_left_out_but_spans_stay():
    text = "run ```make``` and `ls`\n```sh\nrm x\n```\nthen\n~~~\nopen"
    assert without_code(text, "…") == "run ```make``` and `ls`\n…\nthen\n…"
    assert fences(text)[0][3:5] == ("sh", "rm x\n")


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("see this: ```\npasted\n```\nmine", "see this: |\nmine"),
        ("see ```pasted\nmore``` mine", "see | mine"),
        ("a ```x``` b ```open", "a | b |"),
        ("1. see\n   ```\npasted\n   ```\nmine", "1. see\n   |\nmine"),
        ("````\n```\npasted\n```\n````\nmine", "|\nmine"),
        ("~~~\npasted\n~~~\nmine", "|\nmine"),
    ],
)
def test_fences_as_people_type_them_in_a_chat(text, typed):
    assert without(text, typed_fences(text), "|") == typed


def test_a_text_with_no_fence_loads_no_parser():
    code = "import sys, mind_dag.core.markdown as m; m.without_code('a `b`'); sys.exit('markdown_it' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
