"""What the tests of purging and of exporting share."""

WORD = "zorblat"
RULE = "Never deploy to the zorblat cluster."
KEPT = "Always use pnpm, not npm."
RULES = {"^(Never|Always)": {}}


def memory_of(world, text):
    return next(memory for memory in world.json("memories", "--all") if memory["text"] == text)
