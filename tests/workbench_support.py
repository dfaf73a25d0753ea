"""A stand-in for a model, and ways to read and click a section without a browser."""

import html
import re

from fake_model import FakeModel

from mind_dag.workbench.views.page import PageState

# It reports the turns that hold the word which its prompt names.
_CUE = """
word = re.search(r"Report turns with (\\w+)", prompt)
script["findings"] = {word[1]: {"type": "self_preference"}} if word else {}
"""


def use_scripted_model(world, backend="command"):
    """Gives a function that lists the analyses of each call so far."""
    model, prompts = FakeModel(world.home, _CUE), []
    world.configure(model.config(backend))

    def calls():
        prompts.extend(model.asked())
        return [" ".join(re.findall(r"^## (\w+)$", prompt, re.M)) for prompt in prompts]

    return calls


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
