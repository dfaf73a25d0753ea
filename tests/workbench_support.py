"""A stand-in for a model, and ways to read and click a section without a browser."""

import html
import json
import re
import sys

from support import write

from mind_dag.workbench.views.page import PageState

# It reports the turns that hold the word which its prompt names, and notes which analyses it was asked for.
_MODEL = """
import json, re, sys
prompt = sys.stdin.read()
kinds = re.findall(r"^## (\\w+)$", prompt, re.M)
with open(sys.argv[1], "a") as log:
    print(*kinds, file=log)
word = re.search(r"Report turns with (\\w+)", prompt)
turns = [json.loads(line) for line in prompt.splitlines() if line.startswith('{"n":')]
found = [
    {"n": turn["n"], "quote": turn["user"], "rule": turn["user"], "type": "self_preference", "status": "sure"}
    for turn in turns
    if word and word[1] in turn["user"]
]
print(json.dumps({"findings": found}))
"""


def use_scripted_model(world, backend="command"):
    """Gives a function that lists its calls so far."""
    log = write(world.home / "calls.log", "")
    command = [sys.executable, str(write(world.home / "model.py", _MODEL)), str(log)]
    world.configure(f'[extract]\nbackend = "{backend}"\ncommand = {json.dumps(command)}\n')
    return lambda: log.read_text().splitlines()


def words_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup.text)).split())


class View(PageState):
    """One section, drawn again after each click as marimo would."""

    def __init__(self, draw, *arguments, **options):
        super().__init__({}, lambda notes: None)
        self._draw = lambda: draw(self, *arguments, **options)
        self.redraw()

    def redraw(self):
        self.actions = []
        self.markup = self._draw()
        self.words = words_of(self.markup)

    def button(self, label, action, kind="neutral", *, off=False):
        made = super().button(label, action, kind, off=off)
        self.actions.append((label, None if off else action, made))
        return made

    def press(self, label, number=0):
        shown = [act for name, act, made in self.actions if name.startswith(label) and made.text in self.markup.text]
        shown[number]()
        message = words_of(self.settle())
        self.redraw()
        return message
