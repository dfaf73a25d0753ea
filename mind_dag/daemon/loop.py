"""The daemon's life: it sleeps until a file changes, a child ends or something falls due."""

import contextlib
import logging
import math
import os
import queue
import signal
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import msgspec
import psutil
from filelock import FileLock, Timeout

from mind_dag.admin import daemon_control as control
from mind_dag.core.errors import MindError
from mind_dag.core.files import printable, write_atomic
from mind_dag.core.home import DAEMON_PID_FILE
from mind_dag.daemon.changes import Changes, Lookout
from mind_dag.daemon.child import loggable
from mind_dag.daemon.logs import open_logs, without_message
from mind_dag.daemon.passes import Pass, Report
from mind_dag.daemon.schedule import Burst, Schedule
from mind_dag.daemon.tracker import Tracker
from mind_dag.daemon.watcher import Events, Watcher
from mind_dag.settings import config
from mind_dag.stages.ingest.saves import Mark, leave_mark
from mind_dag.stages.run import Run

log = logging.getLogger("daemon")

_LAYOUT_PAUSE = 0.2
_LAST_PASS_SECONDS = 15


def serve(home: Path) -> None:
    """Run until asked to stop."""
    control.prepare_home(home)
    lock = FileLock(control.daemon_lock_path(home))
    try:
        lock.acquire(timeout=1, poll_interval=0.005)  # outlasts whoever is only asking whether we run
    except Timeout:
        state = control.daemon_state(home)
        raise MindError(f"the daemon is already running{f' (pid {state.pid})' if state else ''}") from None
    except OSError as error:
        raise MindError(f"{lock.lock_file}: cannot write: {error.strerror}") from error
    try:
        try:
            open_logs(home)
        except OSError as error:
            raise MindError(f"{error.filename}: cannot write: {error.strerror}") from error
        Daemon(home).live()
    finally:
        lock.release()


class Daemon:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.inbox: queue.SimpleQueue[Events | Pass | None] = queue.SimpleQueue()
        self.state = control.State(os.getpid(), datetime.now(UTC), control.birth_of(psutil.Process()))
        self.watcher = Watcher(self.inbox.put)
        self.lookout = Lookout(home, self.watcher)
        self.schedule, self.layout = Schedule(time.monotonic()), Burst(patience=2)
        self.tracker = Tracker(self._inactivity, self._record)
        # The last settings that could be read.
        self.run: Run | None = None
        self.settings = config.Daemon()
        self.passes: dict[str, Pass] = {}
        self.reports: dict[str, Report] = {}
        self.settings_fault: str | None = None
        self.unrecorded: list[Mark] = []
        self.day, self.checked_at, self.stopping = date.today(), time.monotonic(), False
        self._saved_state = b""

    def live(self) -> None:
        for name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK"):
            if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
                signal.signal(getattr(signal, name), self._on_signal)
        control.stop_request_path(self.home).unlink(missing_ok=True)
        if control.state_path(self.home).exists():
            log.warning("The last daemon did not stop in order; its sessions are closed now")
            self.tracker.stop(self.state.started_at, "Daemon restarted")
        write_atomic(control.state_path(self.home), msgspec.json.encode(self.state))
        write_atomic(self.home / DAEMON_PID_FILE, f"{self.state.pid}\n".encode())  # for scripts; we never trust it
        try:
            self._load_settings()
            self._update_watches()
            self.schedule.changed(time.monotonic(), urgent=True)  # whatever happened while we were down
            self.state.ready = True
            log.info("Started (pid %d), watching %d folders", self.state.pid, self.watcher.count)
            while not self._must_stop():
                try:
                    self._turn()
                except Exception as error:  # one bad moment must not end the watch
                    log.error("%s", without_message(error))
                    time.sleep(1)
                    self.inbox.put(None)
        finally:
            self._shut_down()

    def _on_signal(self, *_: object) -> None:
        self.stopping = True
        self.inbox.put(set())

    def _must_stop(self) -> bool:
        return self.stopping or control.stop_request_path(self.home).exists() or self._home_is_gone()

    def _home_is_gone(self) -> bool:
        # Without its file, the lock would not keep a second daemon out.
        return not control.daemon_lock_path(self.home).exists()

    def _turn(self) -> None:
        self._save_state()
        try:
            message = self.inbox.get(timeout=self._seconds_to_sleep())
        except queue.Empty:
            message = set()
        while not self._home_is_gone():
            if isinstance(message, Pass):
                self._pass_ended(message)
            else:
                self._take(self.lookout.sort(message))
            if self.inbox.empty() or self._quick_due() <= time.monotonic():
                self._do_what_is_due()
                return
            message = self.inbox.get()

    def _quick_due(self) -> float:
        return math.inf if "quick" in self.passes else self.schedule.quick_due()

    def _slow_due(self) -> float:
        # It would take the writer lock for the same work, at low priority.
        return math.inf if self.passes else self.schedule.slow_due()

    def _seconds_to_sleep(self) -> float:
        check = self.checked_at + self.settings.check_interval_seconds
        due = min(self._quick_due(), self._slow_due(), self.layout.due(_LAYOUT_PAUSE), check) - time.monotonic()
        midnight = datetime.combine(self.day + timedelta(days=1), datetime.min.time())
        moments = [moment.timestamp() - time.time() for moment in (midnight, self.tracker.next_end()) if moment]
        # Windows delivers Ctrl-C only between waits.
        return max(0.005, min(due, *moments, 1 if os.name == "nt" else math.inf))

    def _do_what_is_due(self) -> None:
        now = time.monotonic()
        if self.tracker.end_idle(datetime.now(UTC)) or self.day != date.today():
            self.day = date.today()
            self.schedule.changed(now, urgent=True)
        if self._must_stop():
            return
        if self._quick_due() <= now:
            self.schedule.quick_started()
            self._start("quick")
        elif self._slow_due() <= now:
            self.schedule.slow_started()
            self._start("slow")
        if self.checked_at + self.settings.check_interval_seconds <= now:
            self.checked_at = now
            if hasattr(time, "tzset"):
                time.tzset()  # a laptop travels
            if self.watcher.fault:
                self.schedule.changed(now, urgent=False)
            self._update_watches()
        elif self.layout.due(_LAYOUT_PAUSE) <= now:
            self._update_watches()

    def _update_watches(self) -> None:
        self.layout.clear()
        fault = self.watcher.fault
        self._take(self.lookout.update_watches(self.run))
        if self.watcher.fault and not fault:
            logging.getLogger("watcher").error("%s", self.watcher.fault)

    def _take(self, changes: Changes) -> None:
        now = time.monotonic()
        if changes.settings:
            self._load_settings()
        for project, files in changes.saves.items():
            self.tracker.saved(project, files, datetime.now(UTC))
        if changes.urgent or changes.bulk:
            self.schedule.changed(now, urgent=changes.urgent)
        if changes.layout or changes.settings:
            self.layout.add(now)

    def _load_settings(self) -> None:
        self.schedule.settings_changed()
        try:
            self.run = Run(self.home)
        except MindError as error:
            self.settings_fault = loggable(str(error))
            log.error("%s (nothing is indexed until this is put right)", self.settings_fault)
            return
        self.settings, self.settings_fault = self.run.config.daemon, None
        self.schedule.debounce = self.settings.debounce_ms / 1000
        self.schedule.slow_interval = self.settings.check_interval_seconds
        logging.getLogger().setLevel(self.settings.log_level.upper())
        logging.getLogger("filelock").setLevel(logging.WARNING)

    def _inactivity(self, project: str) -> timedelta:
        return timedelta(
            minutes=(self.run.config_for(project).daemon if self.run else self.settings).inactivity_minutes
        )

    def _record(self, mark: Mark) -> None:
        self.unrecorded.append(mark)
        try:
            while self.unrecorded:
                leave_mark(self.home, self.unrecorded[0])
                del self.unrecorded[0]
        except (OSError, MindError) as error:
            log.error("%s (it is tried again with the next save)", error)

    def _start(self, kind: str) -> None:
        self.passes[kind] = Pass(self.home, kind, self.inbox.put)

    def _pass_ended(self, ended: Pass) -> None:
        del self.passes[ended.kind]
        now, report = time.monotonic(), ended.report
        if ended.kind == "slow":
            self.schedule.slow_ended(now, failed=report.unfinished)
        else:
            # Catching up is done once, and should not delay what comes next.
            spent = report.cpu_seconds if self.state.refreshes else 0
            self.schedule.quick_ended(now, spent, failed=report.unfinished)
            self.state.refreshes += 1
            if not report.errors:
                self.state.refreshed_at = datetime.now(UTC)
        wall = datetime.now(UTC)
        for project, at in report.activity.items():
            if max(self.state.started_at, wall - self._inactivity(project)) < at <= wall:
                self.tracker.active(project, at)
        self._log(ended)

    def _log(self, ended: Pass) -> None:
        report, indexer = ended.report, logging.getLogger("indexer")
        # A fault that lasts is logged when it begins.
        known = {self.settings_fault, *(m for old in self.reports.values() for m in (*old.errors, *old.warnings))}
        self.reports[ended.kind] = report
        for level, messages in ((logging.ERROR, report.errors), (logging.WARNING, report.warnings)):
            for message in messages:
                if message not in known:
                    indexer.log(level, "%s", message)
        if found := [f"{report.rows[table]:,} {table}" for table in ("entities", "facets") if table in report.rows]:
            logging.getLogger("parser").info("Extracted: now %s", " and ".join(found))
        for path in report.written:
            logging.getLogger("generator").info("Updated %s", path)
        outcome = f"changed {', '.join(report.rows)}" if report.rows else "failed" if report.errors else "nothing new"
        indexer.info("%s pass in %.2f s: %s", ended.kind.capitalize(), time.monotonic() - ended.started, outcome)

    def _save_state(self) -> None:
        errors = self.reports["quick"].errors if "quick" in self.reports else []
        faults = filter(None, (self.settings_fault, self.watcher.fault, *errors))
        self.state.watches, self.state.faults = self.watcher.count, [*dict.fromkeys(map(printable, faults))]
        if (content := msgspec.json.encode(self.state)) != self._saved_state:
            with contextlib.suppress(OSError, MindError):  # it is only for `status`
                write_atomic(control.state_path(self.home), content)
                self._saved_state = content

    def _shut_down(self) -> None:
        if not self._home_is_gone():
            self.watcher.drain()
            while not self.inbox.empty():
                if isinstance(message := self.inbox.get(), set):
                    self._take(self.lookout.sort(message))
            self.tracker.stop(datetime.now(UTC), "Daemon stopped")
        self.watcher.close()
        for running in self.passes.values():
            running.finish(3 if running.kind == "quick" else 0)
        if self._home_is_gone():
            return
        self._start("quick")
        if self.passes["quick"].finish(_LAST_PASS_SECONDS):
            self._log(self.passes["quick"])
        for path in (control.stop_request_path(self.home), self.home / DAEMON_PID_FILE, control.state_path(self.home)):
            path.unlink(missing_ok=True)
        log.info("Stopped")
