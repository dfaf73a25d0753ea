"""Each table's schema, derived from its row type: for Arrow, Polars and SQL. None is built until it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache, cached_property
from types import ModuleType, NoneType, UnionType
from typing import TYPE_CHECKING, Any, NamedTuple, get_args, get_type_hints

from mind_dag.store.rows import DECLARED

if TYPE_CHECKING:
    from pathlib import Path

    import polars as pl
    import pyarrow as pa

# Each row also carries the name of its shard: the unit that is replaced, and whose changes are tracked.
SHARD = "shard"

Row = dict[str, Any]


class _Type(NamedTuple):
    sql: str
    arrow: Callable[[ModuleType], pa.DataType]
    # Not converted from the Arrow type: importing pyarrow would add a third to a command that only reads a table.
    polars: Callable[[ModuleType], pl.DataType]


_TYPES: dict[object, _Type] = {
    str: _Type("VARCHAR", lambda pa: pa.large_string(), lambda pl: pl.String()),
    int: _Type("BIGINT", lambda pa: pa.int64(), lambda pl: pl.Int64()),
    float: _Type("DOUBLE", lambda pa: pa.float64(), lambda pl: pl.Float64()),
    bool: _Type("BOOLEAN", lambda pa: pa.bool_(), lambda pl: pl.Boolean()),
    date: _Type("DATE", lambda pa: pa.date32(), lambda pl: pl.Date()),
    datetime: _Type("TIMESTAMPTZ", lambda pa: pa.timestamp("us", "UTC"), lambda pl: pl.Datetime("us", "UTC")),
    list[str]: _Type("VARCHAR[]", lambda pa: pa.large_list(pa.large_string()), lambda pl: pl.List(pl.String)),
    list[float]: _Type("FLOAT[]", lambda pa: pa.large_list(pa.float16()), lambda pl: pl.List(pl.Float16)),
}
SQL_TYPES = {kind: types.sql for kind, types in _TYPES.items()}


@dataclass(frozen=True)
class Table:
    name: str
    # What one row is, in a sentence.
    row: str
    shape: type
    primary: bool
    public: bool

    @cached_property
    def columns(self) -> dict[str, object]:
        """Each column's Python type, without the shard."""
        hints = get_type_hints(self.shape)
        return {name: get_args(h)[0] if isinstance(h, UnionType) else h for name, h in hints.items() if name != SHARD}

    @cached_property
    def nullable(self) -> frozenset[str]:
        """The columns that a file, a frame or an export may lack."""
        return frozenset(name for name, hint in get_type_hints(self.shape).items() if NoneType in get_args(hint))


TABLES = {name: Table(name, declared.shape.__doc__ or "", *declared) for name, declared in DECLARED.items()}
TABLES |= {
    f"ignored_{name}": replace(TABLES[name], name=f"ignored_{name}", row="A record that an ignore rule hides.")
    for name in ("records", "action_records")
}


def _stored_types(table: str) -> dict[str, _Type]:
    return {name: _TYPES[kind] for name, kind in (TABLES[table].columns | {SHARD: str}).items()}


@cache
def arrow_schema(table: str) -> pa.Schema:
    import pyarrow as pa

    nullable = TABLES[table].nullable
    return pa.schema(pa.field(name, types.arrow(pa), name in nullable) for name, types in _stored_types(table).items())


@cache
def polars_schema(table: str) -> pl.Schema:
    import polars as pl

    return pl.Schema({name: types.polars(pl) for name, types in _stored_types(table).items()})


def fits_schema(table: str, file: Path) -> bool:
    """Whether a Parquet file has only declared columns, of their types, and all of those that cannot be null."""
    import pyarrow.parquet as pq

    with open(file, "rb") as content:  # pyarrow takes some paths for URIs
        found = {field.name: field.type for field in pq.read_schema(content)}
    return found == {f.name: f.type for f in arrow_schema(table) if f.name in found or not f.nullable}
