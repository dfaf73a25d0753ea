"""The index follows the store, whatever happens to its files."""

import os
import shutil
import subprocess
import sys
import threading

import pytest
from support import write

from mind_dag import Mind
from mind_dag.stages.search import erase, lexical_folder

QUERIES = ("queue worker", "retry the queue", "redis", "worker 3")


def answers():
    return [Mind().search(query, semantic=False) for query in QUERIES]


def index_bytes(world):
    return b"".join(path.read_bytes() for path in lexical_folder(world.mind_home).iterdir())


@pytest.fixture
def session(world, project):
    session = world.session(project).user("The queue worker stalls").assistant("I will retry the queue twice.")
    world.init(project)
    return session


def test_many_small_commits_equal_a_full_build_and_leave_few_files(world, project, session):
    for number in range(12):
        session.user(f"Restart worker {number} of the queue" + " please" * number)
        write(project / ".mind" / "MEMORY.md", f"- Decided to use redis for queue {number} because it is there\n")
        world.index()
        assert Mind().search(f"restart worker {number}")[0].text.startswith(f"Restart worker {number} ")
    gradual = answers()
    assert all(gradual) and len(Mind().search("redis", kind="entity")) == 1
    assert len(list(lexical_folder(world.mind_home).glob("*.store"))) <= 8
    world.index("--full")
    assert answers() == gradual


def test_lost_or_damaged_files_are_made_again(world, session):
    folder, expected = lexical_folder(world.mind_home), answers()

    def scramble(path):
        path.write_bytes(bytes(byte ^ 0x55 for byte in path.read_bytes()))

    def rot(path):
        status = path.stat()
        scramble(path)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    accidents = (
        lambda: shutil.rmtree(folder.parent),
        lambda: next(folder.glob("*.idx")).unlink(),
        lambda: scramble(next(folder.glob("*.store"))),
        lambda: write(folder / "meta.json", "{"),
        lambda: write(folder / ".managed.json", "{") and (folder / ".seal.json").unlink(),
    )
    for accident in accidents:
        accident()
        world.index()
        untouched = world.file_times()
        assert answers() == expected and world.file_times() == untouched
        accident()
        assert answers() == expected
    rot(next(folder.glob("*.term")))
    script = "from mind_dag import Mind; print(len(Mind().search('queue', semantic=False)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "2\n"


def test_an_index_left_behind_or_half_noted_catches_up(world, session, tmp_path):
    folder = lexical_folder(world.mind_home)
    shutil.copytree(folder, tmp_path / "old")
    session.user("Now the mailer stalls")
    world.index()
    # As after a kill between the index's commit and the note of it.
    shutil.copy2(tmp_path / "old" / ".seal.json", folder)
    world.index()
    assert len(Mind().search("stalls")) == 2
    shutil.rmtree(folder)
    shutil.copytree(tmp_path / "old", folder)
    assert len(Mind().search("stalls")) == 1
    world.index()
    assert len(Mind().search("stalls")) == 2


def test_erasing_takes_deleted_text_out_of_the_files(world, project, session):
    notes = write(project / ".mind" / "MEMORY.md", "- Learned that xylophagous beetles eat the cables\n")
    session.user("This turn keeps the segment alive")
    world.index()
    notes.unlink()
    world.index()
    assert Mind().search("xylophagous") == [] and b"ylophag" in index_bytes(world)
    erase(world.mind_home)
    world.index()
    assert Mind().search("queue") and b"ylophag" not in index_bytes(world)


def test_readers_see_whole_commits_while_a_writer_works(world, session):
    counts, stop = [], threading.Event()

    def read():
        while not stop.wait(0.02):
            try:
                counts.append(len(Mind(world.mind_home).search("queue", limit=99, semantic=False)))
            except Exception as error:
                counts.append(error)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for number in range(4):
            session.user(f"Drain queue {number}").assistant(f"Drained queue {number}.")
            world.index(*["--full"] * (number % 2))
    finally:
        stop.set()
        reader.join()
    assert counts and set(counts) <= {2, 4, 6, 8, 10} and counts == sorted(counts)


def test_doctor_tells_of_a_missing_index(world, session):
    def findings():
        result = subprocess.run([sys.executable, "-m", "mind_dag", "doctor"], capture_output=True, text=True)
        return result.stdout

    assert "Search index holds" in findings()
    erase(world.mind_home)
    assert "search index is missing" in findings()
