from datetime import date, datetime
from typing import get_args, get_type_hints

import pytest

from mind_dag.store.rows import ROW_TYPES
from mind_dag.store.schemas import polars_schema


@pytest.mark.parametrize("table", ROW_TYPES)
def test_a_row_type_has_its_tables_columns(table):
    hints = {name: (get_args(hint) or [hint])[0] for name, hint in get_type_hints(ROW_TYPES[table]).items()}
    assert hints == polars_schema(table).to_python()
    assert set(hints.values()) <= {str, int, float, bool, date, datetime}
