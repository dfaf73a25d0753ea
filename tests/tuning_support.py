"""A model that heeds its prompt, and what a save did to the files."""

import difflib

PROMPT = "workspace-pattern-extraction"
# It reports the turns that hold the word which its prompt names, or else "wombat".
CUE = 'word = re.search(r"Report turns with (\\w+)", prompt); script["findings"] = {word[1] if word else "wombat": {}}'


def told(project):
    return {str(path): path.read_text() for path in project.glob("CLAUDE*.md")}


def diffs(before, after):
    return {
        path: "\n".join(
            difflib.unified_diff(
                *(each.get(path, "").splitlines() for each in (before, after)), path, path, lineterm=""
            )
        )
        for path in before | after
        if before.get(path) != after.get(path)
    }
