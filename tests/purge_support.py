"""What the tests of purging and of exporting share."""

WORD = "zorblat"
RULE = "Never deploy to the zorblat cluster."
KEPT = "Always use pnpm, not npm."

MODEL = r"""
import json, sys
lines = [json.loads(line) for line in sys.stdin if line.startswith('{"n":')]
said = [line for line in lines if line.get("user", "").startswith(("Never", "Always"))]
shape = {"type": "workspace_convention", "status": "sure", "p": 95}
print(json.dumps({"findings": [{"n": s["n"], "quote": s["user"], "rule": s["user"], **shape} for s in said]}))
"""


def memory_of(world, text):
    return next(memory for memory in world.json("memories", "--all") if memory["text"] == text)
