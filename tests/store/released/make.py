"""Has a release write a small home and its export, which every later version must open.

    python tests/store/released/make.py PATH/TO/THE/RELEASE/bin/mind NAME

writes `NAME/home.zip`, `NAME/export.zip` and `NAME/expected.json` beside this file.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl

sys.path.insert(0, str(Path(__file__).parents[2]))
from fake_model import answer_folder
from support import World, commit, write

# A store holds full paths, so the sample lives where they say nothing about whoever made it.
HOME = Path("/tmp/mind-sample")
# What the model finds, by the turn that says it.
RULES = {
    "Always run the seed script before the planner tests.": "Run the seed script before the planner tests.",
    "Never store sowing dates as strings.": "Do not store sowing dates as strings.",
    "Use centimetres for bed sizes, not inches.": "Use centimetres for bed sizes.",
    "Keep the plant names in Latin, even for the Grünkohl.": "Keep plant names in Latin.",
    "Always water the fixtures last.": "Water the fixtures last.",
}
PASSES = ("digests", "items")
PURGED = "The gate code is under the marrow."
CONFIG = """
[extract]
backend = "exchange"
exchange_dir = "exchange"

[ignore]
projects = ["diary"]
"""


def write_sample(world):
    garden, diary = world.repository("garden"), world.repository("diary")
    notes = "## 2026-03-02\n- decided to use SQLite because the plot has no network\n- problem: frost dates are off\n"
    write(garden / ".mind" / "MEMORY.md", notes)
    commit(garden, "Lay out the beds")
    seed, dates, sizes, names, watering = RULES
    first = world.session(garden, name="spring").user(seed).assistant("I will seed first.")
    first.bash("make seed").bash("pytest planner", "1 failed", error=True).edit("planner/beds.py").user(dates)
    first.raw(b"a line that is not JSON\n").user(PURGED)
    world.session(garden, day=3, name="summer").user(sizes).user(names).user(watering).bash("make seed")
    world.session(diary, day=4, name="hidden").user("Today it rained on the leeks.").bash("ls")
    return garden, diary


def answer_prompts(folder):
    answer_folder(folder, {"findings": {re.escape(said): {"line": line} for said, line in RULES.items()}})


def make(program, target):
    world = World(HOME)
    garden, diary = write_sample(world)

    def mind(*arguments):
        command = [program, *map(str, arguments)]
        return subprocess.run(command, cwd=garden, check=True, stdout=subprocess.PIPE).stdout

    def rows(table):
        return json.loads(mind("sql", "--json", f"from {table} order by all"))

    mind("init", "--yes", "--no-embed", garden, diary)
    world.configure(CONFIG)
    mind("index", "--no-embed")
    for _ in PASSES:
        answer_prompts(world.mind_home / "exchange")
        mind("index", "--no-embed")
    ids = {memory["text"]: memory["memory_id"] for memory in rows("memories")}
    mind("pin", ids["Use centimetres for bed sizes."])
    mind("forget", ids["Water the fixtures last."])
    mind("remember", "Label every tray with its sowing date.")
    mind("purge", "--yes", PURGED)
    mind("index", "--no-embed")
    for _ in PASSES:
        answer_prompts(world.mind_home / "exchange")
        mind("index", "--no-embed")

    target.mkdir(exist_ok=True)
    mind("export", target / "export.zip")
    manifest = json.loads((world.mind_home / "store" / "manifest.json").read_text())
    parts = {name: [part["blob"]["file"] for part in entry["parts"]] for name, entry in manifest["tables"].items()}
    expected = {table: rows(table) for table in ("raw_events", "actions", "entities", "memories")}
    replies = pl.read_parquet([world.mind_home / "store" / "data" / file for file in parts["replies"]])
    expected["replies"] = replies.sort("key").to_dicts()
    listed = (f'"{name}": [\n' + ",\n".join(map(json.dumps, found)) + "\n]" for name, found in expected.items())
    write(target / "expected.json", "{" + ",\n".join(listed) + "}\n")

    live = {file for files in parts.values() for file in files} | {blob["file"] for blob in manifest["state"].values()}
    with zipfile.ZipFile(target / "home.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for file in sorted(world.mind_home.rglob("*")):
            name = file.relative_to(world.mind_home)
            retired = name.parent == Path("store/data") and file.name not in live
            if file.is_file() and not retired and name.parts[0] not in ("exchange", "logs"):
                packed.write(file, name)


if __name__ == "__main__":
    program, name = os.path.abspath(sys.argv[1]), sys.argv[2]
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(HOME), TZ="UTC", GIT_CONFIG_NOSYSTEM="1", HF_HUB_OFFLINE="1")
    HOME.mkdir()
    try:
        make(program, Path(__file__).resolve().with_name(name))
    finally:
        shutil.rmtree(HOME)
