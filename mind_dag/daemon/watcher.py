"""The system's file events for a set of folders that changes."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future

import watchfiles

Events = set[tuple[int, str]]

_STEP_MS, _BATCH_MS, _POLL_MS = 50, 400, 1000
# Elsewhere one watch covers a whole tree for nothing, while thousands of single ones are slow or lock their folders.
WATCHES_EACH_FOLDER = sys.platform not in ("darwin", "win32")

# It would log every batch of events.
logging.getLogger("watchfiles").setLevel(logging.WARNING)

_REMEDY = (
    "On Linux, raise the limits: `sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=512`, "
    "or list large folders in .gitignore; then restart the daemon."
)


class _Stream:
    """One fixed set of watches, and the thread that passes on its events. None says that some were lost."""

    def __init__(self, paths: Collection[str], deliver: Callable[[Events | None], None], mode: str = "flat") -> None:
        self._steps_left: int | None = None
        for tries_left in reversed(range(5)):
            present = [path for path in paths if os.access(path, os.R_OK | os.X_OK)]
            batches = watchfiles.watch(
                *present,
                watch_filter=None,
                debounce=_BATCH_MS,
                step=_STEP_MS,
                stop_event=self,
                rust_timeout=0,  # returning for a timeout drops the events of that moment
                force_polling=mode == "poll",
                poll_delay_ms=_POLL_MS,
                recursive=mode == "deep",
                ignore_permission_denied=not tries_left,
            )
            self._in_place: Future[None] = Future()
            self._thread = threading.Thread(target=self._pass_on, args=(batches, deliver), daemon=True)
            self._thread.start()
            try:
                self._in_place.result()
                break
            except (FileNotFoundError, PermissionError):  # a folder went just now
                if not tries_left:
                    raise

    def _pass_on(
        self, batches: Iterable[set[tuple[watchfiles.Change, str]]], deliver: Callable[[Events | None], None]
    ) -> None:
        try:
            for batch in batches:
                deliver({(int(change), path) for change, path in batch})
        except Exception as error:  # such as a file name that is not text; the error never clears
            if self._in_place.done():
                deliver(None)
            else:
                self._in_place.set_exception(error)

    def is_set(self) -> bool:
        """Asked at every step: whether to stop. The first time that it is asked, the watches are in place."""
        if not self._in_place.done():
            self._in_place.set_result(None)
        if self._steps_left is None:
            return False
        self._steps_left -= 1
        return self._steps_left < 0

    def retire(self) -> None:
        """Stopping drops the batch being gathered, so go on until all that came before now has been passed on."""
        self._steps_left = _BATCH_MS // _STEP_MS + 4

    def wait(self) -> None:
        self._thread.join()

    def close(self) -> None:
        self._steps_left = 0
        self.wait()


class Watcher:
    def __init__(self, deliver: Callable[[Events | None], None]) -> None:
        self._deliver = deliver
        self._streams: list[_Stream] = []
        self._retired: list[_Stream] = []
        self.count = 0
        # Set while some folders go unwatched, so that changes have to be looked for.
        self.fault: str | None = None

    def watch(self, single: set[str], trees: set[str], code: set[str]) -> bool:
        """Watch these folders from now on. The old watches outlast the start of the new; False if they could not."""
        for stream in self._retired:
            stream.wait()
        self._retired, self._streams = self._streams, []
        try:
            self._open(single, trees | code)
        except (OSError, RuntimeError):
            self.close()  # the old ones count against the limit too
            self._open_what_fits(single, trees, code)
            return False
        for stream in self._retired:
            stream.retire()
        return True

    def _open_what_fits(self, single: set[str], trees: set[str], code: set[str]) -> None:
        try:
            self._open(single, trees | code)
        except (OSError, RuntimeError) as error:
            self.close()
            cause = f"Cannot watch {len(single | trees | code):,} folders: {str(error).partition(' about ')[0]}."
            try:
                self._open(single, trees)
                effect = "Saves of code files go unseen, and their comments are read at each check interval."
            except (OSError, RuntimeError):
                self.close()
                self._streams, self.count = [_Stream(_nameable(single), self._deliver, "poll")], 0
                effect = "Notes and settings are polled, and the rest is read at each check interval."
            self.fault = f"{cause} {effect} {_REMEDY}"

    def _open(self, single: set[str], trees: set[str]) -> None:
        single, trees = _nameable(single), _nameable(trees)
        deep = set() if WATCHES_EACH_FOLDER else {folder for folder in trees if os.path.dirname(folder) not in trees}
        flat = single | trees if WATCHES_EACH_FOLDER else single - trees
        mode = "poll" if os.environ.get("WATCHFILES_FORCE_POLLING", "").lower() in ("1", "true") else None
        if mode:
            flat, deep = single | trees, set()
        self._streams.append(_Stream(flat, self._deliver, mode or "flat"))
        if deep:
            self._streams.append(_Stream(deep, self._deliver, "deep"))
        self.count, self.fault = len(flat) + len(deep), None

    def drain(self) -> None:
        """Pass on what has happened so far, and then no more."""
        for stream in self._streams:
            stream.retire()
        for stream in (*self._retired, *self._streams):
            stream.wait()

    def close(self) -> None:
        for stream in (*self._retired, *self._streams):
            stream.close()
        self._retired, self._streams = [], []


def _nameable(folders: set[str]) -> set[str]:
    """The library takes only names that are text."""
    return {folder for folder in folders if folder.isascii() or not any("\ud800" <= c <= "\udfff" for c in folder)}
