"""A stand-in for a model. It answers all three prompts from a script, as a program or through the exchange folder.

The script's keys:
- `findings`: for each pattern, what to report of the words that hold it. By default that is a sure convention, worded
  as it was said. `quotes` replaces the citation.
- `merges` and `reversals`: for the wording of a new finding, that of the item which it joins or retires.
- `changes`: for the wording of an item, fields to put in the second pass's entry about it.
- `raw`: for a prompt's fence, a reply to give whatever is asked.
"""

import json
import re
import sys
from pathlib import Path

_NOT_SAID = ("n", "project", "folder", "day", "earlier", "previous")
_STATES = {"sure": "tell", "unsure": "review"}


def fence_of(prompt):
    return re.findall(r"^<(turns|digests|items)>$", prompt, re.M)[-1]


def items_of(prompt):
    data = prompt.rpartition(f"\n<{fence_of(prompt)}>\n")[2]
    return [json.loads(line) for line in data.split("\n") if line.startswith('{"n":')]


def typed_in(prompt):
    return [text for item in items_of(prompt) for label, text in item.items() if label.startswith("user")]


def reply_to(prompt, script):
    fence, items = fence_of(prompt), items_of(prompt)
    if fence in script.get("raw", {}):
        return script["raw"][fence]
    if fence == "items":
        return json.dumps({"lines": list(_changes(items, script))})
    return json.dumps({"findings": list(_findings(items, script, by_turn=fence == "turns"))})


def _findings(items, script, by_turn):
    for item in items:
        for label, text in item.items():
            for pattern, given in script.get("findings", {}).items():
                if label not in _NOT_SAID and re.search(pattern, text):
                    found = {"n": item["n"], "type": "workspace_convention", "line": text, "status": "sure", "p": 90}
                    found |= {"quotes": {label: text}} | given
                    if by_turn:
                        found |= {"rule": found.pop("line"), "quote": next(iter(found.pop("quotes").values()))}
                    yield found


def _changes(items, script):
    groups = {}
    for item in items:
        text = item.get("new") or item["line"]
        groups.setdefault(script.get("merges", {}).get(text, text), []).append(item)
    retired = {old: groups[new][-1]["n"] for new, old in script.get("reversals", {}).items() if new in groups}
    for text, group in groups.items():
        change = {"of": [item["n"] for item in group]}
        state = "tell" if len(group) > 1 else _STATES.get(group[0].get("was"))
        if text in retired:
            yield change | {"state": "reversed", "by": retired[text]}
        elif state or text in script.get("changes", {}):
            yield (
                change | {"text": text, "state": state or "tell", "worth": 80} | script.get("changes", {}).get(text, {})
            )


def answer_folder(folder, script):
    """Answers the prompts that have no reply, and gives them."""
    waiting = [path for path in sorted(folder.glob("*.prompt")) if not path.with_suffix(".reply").exists()]
    for path in waiting:
        path.with_suffix(".reply").write_text(reply_to(path.read_text(), script))
    return [path.read_text() for path in waiting]


class FakeModel:
    """The program as a test sees it. `before` is Python that it runs first, with `prompt` and `folder` set."""

    def __init__(self, folder, before="", **script):
        self.folder, self.script = folder, {}
        # Without `site` it starts at once, but cannot import the product.
        self.command = [sys.executable, *["-S"] * ("mind_dag" not in before), __file__, str(folder)]
        self.follow(before=before, **script)

    def follow(self, **script):
        self.script |= script
        (self.folder / "script.json").write_text(json.dumps(self.script))

    def config(self, backend="command", **settings):
        settings = {"backend": backend, "command": self.command, **settings}
        return "[extract]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())

    def asked(self):
        """The prompts since the last look."""
        log = self.folder / "asked.jsonl"
        prompts = list(map(json.loads, log.read_text().splitlines())) if log.exists() else []
        log.unlink(missing_ok=True)
        return prompts


if __name__ == "__main__":
    folder, prompt = Path(sys.argv[1]), sys.stdin.buffer.read().decode()
    script = json.loads((folder / "script.json").read_text())
    exec(script["before"])
    with open(folder / "asked.jsonl", "ab", buffering=0) as log:
        log.write(json.dumps(prompt).encode() + b"\n")
    print(reply_to(prompt, script))
