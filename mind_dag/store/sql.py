"""Read-only DuckDB SQL over a snapshot, through in-memory views."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mind_dag.core.errors import MindError
from mind_dag.store.schemas import SHARD, SQL_TYPES, TABLES, Table
from mind_dag.store.snapshot import Snapshot

if TYPE_CHECKING:
    import duckdb
    import polars as pl

# DuckDB types that Polars has no equal for, and what they are handed over as.
_HANDED_OVER_AS = {"INTERVAL": "VARCHAR", "HUGEINT": "BIGINT", "UUID": "VARCHAR"}
# From 1970 to the first day of the year 1, and to the last of 9999.
_PYTHON_DAYS = (-719_162, 2_932_896)


def _literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _view(snapshot: Snapshot, table: Table) -> str:
    # The empty SELECT gives the view every declared column, in order, even one that no file has yet.
    columns = ", ".join(f'NULL::{SQL_TYPES[kind]} AS "{name}"' for name, kind in table.columns.items())
    query = f"SELECT {columns} WHERE false"
    if files := snapshot.files(table.name):
        stored = f"read_parquet([{', '.join(map(_literal, files))}], hive_partitioning = false, union_by_name = true)"
        query += f" UNION ALL BY NAME SELECT * EXCLUDE ({SHARD}) FROM {stored}"
    return f"CREATE OR REPLACE VIEW {table.name} AS {query};"


def view_statements(snapshot: Snapshot) -> list[str]:
    return [_view(snapshot, table) for table in TABLES.values() if table.public]


def connect(snapshot: Snapshot, *, frames: bool = False) -> duckdb.DuckDBPyConnection:
    """With `frames`, a query may name the caller's data frames and files. Otherwise it sees the store alone."""
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "python_enable_replacements": frames})
    try:
        connection.execute("SET TimeZone = 'UTC'")
        connection.execute("SET enable_progress_bar = false")
        connection.execute("\n".join(view_statements(snapshot)))
        if not frames:
            connection.execute(f"SET allowed_directories = [{_literal(snapshot.folder)}]")
            connection.execute("SET enable_external_access = false")
    except duckdb.Error as error:
        connection.close()
        raise MindError(str(error)) from error
    return connection


def _fits_python(column: pl.Series) -> bool:
    """DuckDB knows `infinity` and years that Python does not, and Polars panics when it hands one over."""
    import polars as pl

    kind = column.dtype
    if isinstance(kind, pl.Struct):
        return all(map(_fits_python, column.struct.unnest()))
    if isinstance(kind, pl.List | pl.Array):
        return _fits_python(column.explode())
    if not isinstance(kind, pl.Date | pl.Datetime):
        return True
    in_a_day = 86_400 * {"ms": 10**3, "us": 10**6, "ns": 10**9}[kind.time_unit] if isinstance(kind, pl.Datetime) else 1
    return (column.to_physical() // in_a_day).is_between(*_PYTHON_DAYS).all()


def run_sql(snapshot: Snapshot, query: str, parameters: Sequence[Any] = ()) -> pl.DataFrame:
    import duckdb
    import polars as pl

    with connect(snapshot) as connection:
        try:
            statements = connection.extract_statements(query)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise MindError("the store is read-only: give one SELECT, DESCRIBE, SHOW or SUMMARIZE statement")
            # DuckDB wraps the query in another, where a closing semicolon cannot stand. It counts in bytes.
            text = query.encode()
            ends = [at for at, _ in duckdb.tokenize(query)[1:] if text[at : at + 1] == b";"]
            relation = connection.sql(text[: min(ends, default=None)].decode(), params=list(parameters) or None)
            names = relation.project("*").columns  # repeated ones are numbered
            casts = (
                f"#{n}::{_HANDED_OVER_AS[kind]} AS c{n}" if kind in _HANDED_OVER_AS else f"#{n} AS c{n}"
                for n, kind in enumerate(map(str, relation.types), 1)
            )
            # Run to the end inside DuckDB, so that its errors arrive as its own.
            result = relation.project(", ".join(casts)).to_arrow_table()
            frame = pl.DataFrame(result)
            if as_text := [f"{column.name}::VARCHAR AS {column.name}" for column in frame if not _fits_python(column)]:
                frame = frame.with_columns(connection.from_arrow(result).project(", ".join(as_text)).pl())
        except (duckdb.Error, pl.exceptions.PolarsError) as error:
            raise MindError(str(error)) from error
    frame.columns = names
    return frame
