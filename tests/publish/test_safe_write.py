import errno
import os
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from mind_dag.core import files
from mind_dag.core.errors import MindError
from mind_dag.core.markers import START, read_block, with_block, without_block
from mind_dag.publish import safe_write
from mind_dag.publish.safe_write import KEPT_VERSIONS, edit_file, resolve_target


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


@pytest.fixture
def target(project):
    path = project / "CLAUDE.md"
    path.write_bytes(b"mine\n")
    os.utime(path, (0, 0))
    return path


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


@pytest.fixture
def can_exchange(tmp_path):
    for name in "ab":
        (tmp_path / name).touch()
    if not safe_write._exchange(tmp_path / "a", tmp_path / "b"):
        pytest.skip("this file system cannot exchange two files")


def append(content):
    return (content or b"") + b"ours\n"


def kept(backups):
    return [path.read_bytes() for path in sorted(backups.glob("*/*"))]


def save_by_rename(path, content):
    path.with_name("swap").write_bytes(content)
    os.replace(path.with_name("swap"), path)


def test_a_link_stays_a_link_and_both_names_are_one_target(project, target, backups):
    link = project / "AGENTS.md"
    link.symlink_to("CLAUDE.md")
    assert resolve_target(link, project) == resolve_target(target, project) == target
    assert edit_file(resolve_target(link, project), append, backups)
    assert link.is_symlink()
    assert link.read_bytes() == b"mine\nours\n"
    with pytest.raises(MindError, match="not a regular file"):
        edit_file(link, append, backups)


@pytest.mark.parametrize(
    ("destination", "message"),
    [
        ("gone.md", "not there"),
        ("link", "not there"),
        ("../outside.md", "outside the project"),
        (".git/config", r"inside \.git"),
        (".", "not a regular file"),
    ],
)
def test_a_link_to_the_wrong_place_is_refused(project, destination, message):
    (project / ".git").mkdir()
    (project / ".git/config").touch()
    (project / "../outside.md").touch()
    (project / "link").symlink_to(destination)
    with pytest.raises(MindError, match=message):
        resolve_target(project / "link", project)


def test_a_new_file_cannot_leave_through_a_linked_folder(project):
    (project / "docs").symlink_to("..")
    with pytest.raises(MindError, match="outside the project"):
        resolve_target(Path("docs/new.md"), project)


def test_files_are_created_and_deleted(project, backups):
    path = resolve_target(project / ".mind" / "NEW.md", project)
    assert not edit_file(path, lambda content: None, backups)
    assert not path.parent.exists()
    assert edit_file(path, append, backups)
    (project / "plain").touch()
    assert (path.stat().st_mode, path.stat().st_nlink) == ((project / "plain").stat().st_mode, 1)
    assert edit_file(path, lambda content: None, backups)
    assert os.listdir(path.parent) == []
    assert kept(backups) == [b"ours\n"]


def test_mode_and_owner_are_kept(target, backups):
    owner = (1234, 5678) if os.geteuid() == 0 else (target.stat().st_uid, target.stat().st_gid)
    os.chown(target, *owner)
    target.chmod(0o664)
    edit_file(target, append, backups)
    status = target.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o664, *owner)


@pytest.mark.parametrize(
    ("prepare", "message"),
    [(lambda path: path.chmod(0o444), "read-only"), (lambda path: os.link(path, f"{path}.2"), "hard links")],
)
def test_a_file_that_a_rename_would_wrong_is_refused(target, backups, prepare, message):
    prepare(target)
    assert not edit_file(target, lambda content: content, backups)
    with pytest.raises(MindError, match=message):
        edit_file(target, append, backups)
    assert target.read_bytes() == b"mine\n"


def test_no_change_no_write(target, backups):
    before = files.signature(target), files.signature(target.parent)
    assert not edit_file(target, lambda content: content, backups)
    assert (files.signature(target), files.signature(target.parent)) == before
    assert not backups.exists()


def test_a_refusal_names_the_file_and_line(target, backups):
    target.write_text(f"mine\n{START}\n")
    with pytest.raises(MindError, match=r"CLAUDE\.md: line 2: "):
        edit_file(target, lambda content: with_block(content, "x"), backups)


def test_only_the_latest_versions_are_kept(target, backups):
    for number in range(KEPT_VERSIONS + 3):
        edit_file(target, lambda content, number=number: b"%d" % number, backups)
    assert kept(backups) == [b"%d" % number for number in range(2, KEPT_VERSIONS + 2)]


@pytest.mark.parametrize(("encoding", "stored"), [("utf-8", "utf-8"), ("latin-1", "latin-1"), ("utf-16", "utf-8")])
def test_backups_hold_no_secrets(target, backups, encoding, stored):
    target.write_bytes("é DB_PASSWORD=hunter2".encode(encoding))
    edit_file(target, append, backups)
    assert kept(backups) == ["é DB_PASSWORD=[REDACTED]".encode(stored)]


@pytest.mark.parametrize("exchange", [True, False])
def test_data_is_synced_before_the_rename_and_the_folder_after(target, backups, monkeypatch, exchange):
    seen, fsync = [], os.fsync

    def watch(descriptor):
        seen.append((os.fstat(descriptor).st_ino, target.read_bytes()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watch)
    if not exchange:
        monkeypatch.setattr(safe_write, "_exchange", lambda first, second: False)
    edit_file(target, append, backups)
    assert seen[-2:] == [(target.stat().st_ino, b"mine\n"), (target.parent.stat().st_ino, b"mine\nours\n")]


def test_a_full_disk_leaves_the_file_and_no_litter(target, backups, monkeypatch):
    write = os.write

    def fill(descriptor, content):
        if b"ours" in bytes(content):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, content)

    monkeypatch.setattr(os, "write", fill)
    with pytest.raises(MindError, match=r"CLAUDE\.md: cannot update: No space"):
        edit_file(target, append, backups)
    assert target.read_bytes() == b"mine\n"
    assert os.listdir(target.parent) == ["CLAUDE.md"]


def test_a_link_at_the_temporary_name_is_not_followed(target, backups, tmp_path):
    (tmp_path / "other").write_bytes(b"other")
    target.with_name(f".CLAUDE.md{files.TEMPORARY_SUFFIX}").symlink_to(tmp_path / "other")
    edit_file(target, append, backups)
    assert (tmp_path / "other").read_bytes() == b"other"
    assert kept(backups) == [b"mine\n"]


KILLED = """
import os, sys
from pathlib import Path
from mind_dag.publish.safe_write import edit_file

steps = int(sys.argv[3])
def dying(call):
    def step(*arguments):
        global steps
        steps -= 1
        return call(*arguments) if steps else os._exit(9)
    return step
for name in ("write", "fsync", "replace", "unlink", "chmod"):
    setattr(os, name, dying(getattr(os, name)))
edit_file(Path(sys.argv[1]), lambda content: b"new", Path(sys.argv[2]))
"""


def test_a_kill_at_any_step_leaves_the_old_file_or_the_new(target, tmp_path):
    outcomes = set()
    for step in range(1, 30):
        target.write_bytes(b"old")
        backups = tmp_path / f"backups{step}"
        status = subprocess.run([sys.executable, "-c", KILLED, target, backups, str(step)]).returncode
        outcomes.add((status, target.read_bytes()))
        edit_file(target, lambda content: b"new", backups)
        assert (target.read_bytes(), os.listdir(target.parent)) == (b"new", ["CLAUDE.md"])
        if status == 0:
            break
    assert outcomes == {(9, b"old"), (9, b"new"), (0, b"new")}


def test_a_save_during_the_edit_starts_it_over(target, backups):
    def edit(content):
        if content == b"mine\n":
            target.write_bytes(b"saved\n")
        return append(content)

    assert edit_file(target, edit, backups)
    assert target.read_bytes() == b"saved\nours\n"


def save_just_before(monkeypatch, module, name, *saves):
    call, waiting = getattr(module, name), list(saves)

    def late(first, second):
        if waiting and "CLAUDE.md" in (Path(first).name, Path(second).name):
            waiting.pop(0)()
        return call(first, second)

    monkeypatch.setattr(module, name, late)


@pytest.mark.parametrize("save", [Path.write_bytes, save_by_rename])
@pytest.mark.parametrize("count", [1, 2])
def test_saves_after_the_last_look_are_put_back(target, backups, monkeypatch, can_exchange, save, count):
    saves = [lambda: save(target, b"1\n"), lambda: save(target, b"2\n")][:count]
    save_just_before(monkeypatch, safe_write, "_exchange", *saves)
    assert edit_file(target, append, backups)
    assert target.read_bytes() == b"%d\nours\n" % count
    assert b"1\n" in kept(backups)


def test_a_file_that_appears_at_the_last_moment_is_not_clobbered(target, backups, monkeypatch):
    target.unlink()
    save_just_before(monkeypatch, os, "link", lambda: target.write_bytes(b"saved\n"))
    edit_file(target, append, backups)
    assert target.read_bytes() == b"saved\nours\n"


def test_a_file_saved_at_the_last_moment_is_not_deleted(target, backups, monkeypatch):
    save_just_before(monkeypatch, os, "replace", lambda: target.write_bytes(b"saved\n"))
    assert not edit_file(target, lambda content: None if content == b"mine\n" else content, backups)
    assert target.read_bytes() == b"saved\n"


def test_a_half_saved_file_is_waited_for(target, backups, monkeypatch):
    monkeypatch.setattr(safe_write, "_SETTLE_SECONDS", 0.5)
    target.write_bytes(b"")
    finish = threading.Timer(0.02, target.write_bytes, [b"saved\n"])
    finish.start()
    edit_file(target, append, backups)
    finish.join()
    assert target.read_bytes() == b"saved\nours\n"


def test_a_file_that_never_rests_is_left_alone(target, backups, monkeypatch):
    monkeypatch.setattr(safe_write, "_PATIENCE_SECONDS", 0.2)

    def edit(content):
        target.write_bytes(content + b".")
        return b"ours"

    with pytest.raises(MindError, match="keeps changing"):
        edit_file(target, edit, backups)
    assert target.read_bytes().startswith(b"mine\n.")


# Each save adds a line to what is on disk, so one lost save is a gap for good. Pauses straddle the settling time.
EDITOR = """
import os, random, sys, time
path, style = sys.argv[1:]
random.seed(0)
for number in range(80):
    with open(path, "rb") as file:
        content = file.read() + b"%d\\n" % number
    with open(path if style == "in place" else path + "~", "wb") as file:
        time.sleep(0.001)
        file.write(content)
    if style == "by rename":
        os.replace(path + "~", path)
    time.sleep(random.uniform(0.04, 0.09) if number % 4 == 0 else 0.005)
"""


@pytest.mark.parametrize("style", ["in place", "by rename"])
def test_an_editor_saving_all_the_while_loses_nothing(target, backups, can_exchange, style):
    writes = 0
    with subprocess.Popen([sys.executable, "-c", EDITOR, target, style]) as editor:
        while editor.poll() is None:
            writes += edit_file(target, lambda content: with_block(content, str(time.time_ns())), backups)
    assert (editor.returncode, writes > 1) == (0, True)
    assert read_block(target.read_bytes())
    assert without_block(target.read_bytes()) == b"mine\n" + b"".join(b"%d\n" % number for number in range(80))
    assert os.listdir(target.parent) == ["CLAUDE.md"]
