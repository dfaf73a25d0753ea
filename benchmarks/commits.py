"""What many small commits do to the store's query times and to its files.

    python benchmarks/commits.py [--commits 5000] [--rows 100000]

Each commit appends one event and updates a state document. The same rows are then written to a fresh store in one
commit, and the two are queried in turn, so that other load on the machine falls on both.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from mind_dag.pipeline.journal import note_run
from mind_dag.publish.safe_write import edit_file
from mind_dag.store import Store
from mind_dag.store.schemas import SHARD, Row
from mind_dag.store.sql import run_sql
from mind_dag.store.transaction import frame_of

TABLE, PROJECTS, ROUNDS, TARGET = "raw_events", 20, 31, 1.5

QUERIES: dict[str, Callable[[Store], object]] = {
    "SQL, count by project": lambda store: run_sql(
        store.snapshot(), f"select project, count(*) from {TABLE} group by 1"
    ),
    "SQL, text scan": lambda store: run_sql(store.snapshot(), f"select count(*) from {TABLE} where text like '%w77 %'"),
    "one project's rows": lambda store: store.snapshot().read(TABLE, ["project07"]),
    "whole table": lambda store: store.snapshot().read(TABLE),
}


def events(count: int) -> list[Row]:
    chance, start = random.Random(0), datetime(2026, 1, 1, tzinfo=UTC)
    words = [f"w{number}" for number in range(5000)]
    return [
        {
            "event_id": f"{chance.getrandbits(64):016x}",
            "ts": start + timedelta(minutes=number),
            "text": " ".join(chance.choices(words, k=30)),
            "project": (project := f"project{chance.randrange(PROJECTS):02}"),
            SHARD: project,
        }
        for number in range(count)
    ]


def store_of(home: Path, rows: list[Row]) -> Store:
    with (store := Store(home)).write() as transaction:
        transaction.append(TABLE, frame_of(TABLE, rows))
    return store


def footprint(folder: Path) -> str:
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    return f"{len(sizes):,} files, {sum(sizes) / 1000:,.0f} kB"


def commit_one_by_one(store: Store, rows: list[Row]) -> None:
    instructions, since = store.home.parent / "CLAUDE.md", time.process_time()
    for number, row in enumerate(rows, 1):
        with store.write() as transaction:
            transaction.append(TABLE, frame_of(TABLE, [row]))
            transaction.put_state("cursors", {"offset": number})
        note_run(store.home, "cli", TABLE, {TABLE: number}, 0.01)
        if number % 50 == 0:
            edit_file(instructions, lambda _, text=row["text"]: text.encode(), store.home / "backups")
        if number % (step := max(len(rows) // 5, 1)) == 0:
            print(
                f"{number:>6,} commits, {(time.process_time() - since) / step * 1000:.1f} ms of CPU each: "
                f"{len(store.snapshot().manifest.blobs())} live files; data {footprint(store.folder)}; "
                f"manifest {store.manifest_path.stat().st_size:,} B; journal {footprint(store.home / 'logs')}; "
                f"backups {footprint(store.home / 'backups')}",
                flush=True,
            )
            since = time.process_time()


def timed(query: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    query()
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--commits", type=int, default=5000)
    parser.add_argument("--rows", type=int, default=100_000, help="events in the store beforehand")
    options = parser.parse_args()
    rows, worst = events(options.rows + options.commits), 0.0
    with tempfile.TemporaryDirectory() as folder:
        worn = store_of(Path(folder, "worn"), rows[: options.rows])
        commit_one_by_one(worn, rows[options.rows :])
        fresh = store_of(Path(folder, "fresh"), rows)
        assert worn.snapshot().versions(TABLE) == fresh.snapshot().versions(TABLE)
        print(f"fresh store: data {footprint(fresh.folder)}")
        print(f"{'median ms (CPU ms)':<24}{'fresh':>16}{'worn':>16}{'ratio':>14}")
        for name, query in QUERIES.items():
            rounds = [[timed(partial(query, Store(store.home))) for store in (fresh, worn)] for _ in range(ROUNDS)]
            before, after = ([*map(statistics.median, zip(*side, strict=True))] for side in zip(*rounds, strict=True))
            ratios = [late / early for late, early in zip(after, before, strict=True)]
            print(f"{name:<24}" + "".join(f"{f'{wall:.2f} ({cpu:.2f})':>16}" for wall, cpu in (before, after, ratios)))
            worst = max(worst, ratios[0])
    sys.exit(worst > TARGET)


if __name__ == "__main__":
    main()
