"""One declaration a table, and what follows from it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from support import MIND, commit, write

import mind_dag
from mind_dag import Mind
from mind_dag.store import Store
from mind_dag.store.schemas import TABLES, arrow_schema, fits_schema, polars_schema


@pytest.mark.parametrize("table", TABLES)
def test_what_polars_writes_has_the_arrow_schema(table, tmp_path):
    pl.DataFrame(schema=polars_schema(table)).write_parquet(file := tmp_path / "part.parquet")
    assert fits_schema(table, file)
    assert pl.Schema(arrow_schema(table)) == polars_schema(table)


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        (lambda frame: frame.drop("line"), True),
        (lambda frame: frame.drop("path"), False),
        (lambda frame: frame.cast({"line": pl.String}), False),
        (lambda frame: frame.with_columns(other=pl.lit(1)), False),
    ],
)
def test_a_file_may_lack_only_columns_that_may_be_null(change, fits, tmp_path):
    change(pl.DataFrame(schema=polars_schema("problems"))).write_parquet(file := tmp_path / "part.parquet")
    assert fits_schema("problems", file) is fits


def test_a_frame_may_lack_only_columns_that_may_be_null(world):
    with Store(world.mind_home).write() as writing:
        writing.append("problems", pl.DataFrame({"path": ["a"], "reason": ["r"]}))
        with pytest.raises(pl.exceptions.ColumnNotFoundError):
            writing.append("problems", pl.DataFrame({"path": ["a"]}))
    assert world.rows("from problems") == [("a", None, "r")]


def test_only_columns_that_may_be_null_are(world, project):
    write(project / ".mind" / "MEMORY.md", "decided to use redis because it is fast\nproblem: the cart is slow\n")
    commit(project, "Start the shop")
    for day in range(3):
        world.session(project, day).user("Always use pnpm, not npm.").bash("make test").edit("cart.ts").raw(b"{\n")
    world.init(project)
    snapshot = Store(world.mind_home).snapshot()
    assert all(map(snapshot.rows, ("entities", "habits", "memories", "problems")))
    for name, table in TABLES.items():
        assert {column.name for column in snapshot.read(name) if column.has_nulls()} <= table.nullable, name


def test_repeated_column_names_are_numbered(world):
    assert Mind(world.mind_home).sql("select 1 a, 2 a").to_dicts() == [{"a": 1, "a_1": 2}]


def test_the_declarations_import_nothing_heavy():
    program = (
        "import sys; from mind_dag.store.schemas import TABLES; [table.columns for table in TABLES.values()];"
        "assert not {'pyarrow', 'polars', 'duckdb', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_new_column_is_one_line(world, project, tmp_path):
    """A copy of the package in which every table has one more column meets this version's store and export."""
    world.session(project).user("Always use pnpm, not npm.").bash("make test")
    world.init(project)
    world.mind("export", export := tmp_path / "mind.zip")
    package = Path(mind_dag.__file__).parent
    shutil.copytree(package, tmp_path / "mind_dag")
    shutil.copytree(package.with_name("data"), tmp_path / "data")
    rows = tmp_path / "mind_dag" / "store" / "rows.py"
    rows.write_text(rows.read_text().replace("    shard: str\n", "    shard: str\n    added: int | None\n"))

    def later(*command, home=world.mind_home):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "MIND_HOME": str(home)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return "".join(done.stdout.split())

    typed = [*MIND, "sql", "--json", "select added, text from raw_events where role = 'user' order by ts"]
    old, new = '{"added":null,"text":"Alwaysusepnpm,notnpm."}', '{"added":null,"text":"Nevercommittomain."}'
    assert later(*typed) == f"[{old}]"
    world.session(project, day=1).user("Never commit to main.")
    later(*MIND, "index", "--no-embed")
    assert later(*typed) == f"[{old},{new}]"
    program = """
from mind_dag.core.home import mind_home
from mind_dag.store import Store
from mind_dag.store.schemas import TABLES, fits_schema
with Store(mind_home()).write() as writing:
    assert writing.read("action_records")["added"].to_list() == [None, None]
    assert all(fits_schema(table, file) for table in TABLES for file in writing.files(table))
    writing.replace("action_records", writing.read("action_records").with_columns(added=7))
"""
    later(sys.executable, "-c", program)
    later(*MIND, "export", newer := tmp_path / "newer.zip")
    added = "from mind_dag.core.home import *; from mind_dag.store import Store;"
    added += "print(Store(mind_home()).snapshot().read('action_records')['added'].to_list())"
    shutil.rmtree(world.home / ".claude")
    for archive, expected in ((export, "[None,None]"), (newer, "[7,7]")):
        later(*MIND, "import", archive, home=tmp_path / archive.stem)
        assert later(sys.executable, "-c", added, home=tmp_path / archive.stem) == expected
