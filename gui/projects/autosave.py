"""Keeping a copy of unsaved work, and offering it after a crash."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs
from PySide6.QtCore import QDateTime, QLocale, QLockFile, QObject, QTimer

from engine.errors import UserError
from engine.project.project import Project, View
from gui.projects.files import title_of, unless_edited_meanwhile
from gui.projects.view import show_project, view_of
from gui.widgets.dialogs import ask

if TYPE_CHECKING:
    from engine.project.recovery import Recovery
    from gui.window.main_window import Window

DELAY_MS = 2000


class _Claim(NamedTuple):
    """A recovery folder that no other window will touch. The lock dies with its process."""

    recovery: Recovery
    lock: QLockFile

    def remove(self) -> None:
        self.recovery.remove()
        self.lock.unlock()


def _claim(folder: Path) -> _Claim | None:
    from engine.project.recovery import Recovery

    lock = QLockFile(f"{folder}.lock")
    lock.setStaleLockTime(0)
    return _Claim(Recovery(folder), lock) if lock.tryLock(0) else None


def autosave_of(window: Window) -> Autosave:
    found = window.findChild(Autosave)
    assert found is not None
    return found


class Autosave(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._document, self._jobs = window, window.document, window.jobs
        self.root = platformdirs.user_data_path("treewright", False) / "recovery"
        self._own: _Claim | None = None
        self._written: Project | None = None
        self._warned = False
        self.timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self.timer.timeout.connect(self.write)
        self._document.changed.connect(self._follow)
        self._document.saved_changed.connect(self._follow)
        window.closing.connect(self._close)
        QTimer.singleShot(0, self, self.offer)

    def _follow(self) -> None:
        if not self._document.modified:
            self._discard_own()
        elif not self.timer.isActive():
            self.timer.start()

    def write(self) -> None:
        document, project = self._document, self._document.project
        if project is None or project is self._written or not document.modified:
            return
        if self._jobs.running(self):
            self.timer.start()
            return
        try:
            recovery = self._own_recovery()
        except OSError as error:
            self._warn(UserError(f"Cannot write {self.root}: {error.strerror or error}."))
            return
        view, title, path = view_of(self._window), title_of(document), document.path
        versions = tuple(document.file_versions)

        def written(_: None) -> None:
            self._written, self._warned = project, False

        self._jobs.start(
            self,
            lambda progress: recovery.write(project, view, title, path, progress, versions),
            written,
            failed=self._warn,
            quiet=True,
        )

    def _own_recovery(self) -> Recovery:
        if self._own is None:
            self.root.mkdir(0o700, parents=True, exist_ok=True)
            self._own = _claim(self.root / uuid.uuid4().hex)
            if self._own is None:
                raise OSError("no file can be made there")
        self._own.recovery.folder.mkdir(exist_ok=True)
        return self._own.recovery

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            told = UserError(f"Autosave failed, so save your work soon. {error}")
            self._window.show_error(told if isinstance(error, UserError) else error)

    def _discard_own(self) -> None:
        self.timer.stop()
        self._jobs.drop(self)
        if self._own is not None:
            self._discard(self._own)
        self._own = self._written = None

    def _discard(self, claim: _Claim) -> None:
        claim.recovery.withdraw()
        self._jobs.start(claim.recovery, lambda _: claim.remove(), lambda _: None, quiet=True)

    def _close(self) -> None:
        self.timer.stop()
        self._jobs.drop(self)
        if self._own is not None:
            self._own.remove()
        self._own = None

    def _abandoned(self) -> Iterator[_Claim]:
        """The work of windows that are gone, newest first."""
        claims = [claim for each in self.root.glob("*/") if (claim := _claim(each))]
        whole = [claim for claim in claims if claim.recovery.snapshot()]
        for claim in claims:
            if claim not in whole:
                self._discard(claim)
        return iter(sorted(whole, key=lambda claim: -claim.recovery.saved_at))

    def offer(self, asked: bool = False) -> None:
        """Ask about each piece of abandoned work. Cancel keeps it for another time."""
        if not self._offer_next(self._abandoned()) and asked:
            self._window.notify("There is no unsaved work to restore.")

    def _offer_next(self, claims: Iterator[_Claim]) -> bool:
        claim = next(claims, None)
        if claim is None or (snapshot := claim.recovery.snapshot()) is None:
            return False

        def leave_the_rest() -> None:
            for each in claims:
                each.lock.unlock()

        def restore() -> None:
            leave_the_rest()
            claim.lock.unlock()
            self._window.when_safe_to_leave(lambda: self._restore(claim, snapshot.title))

        def discard() -> None:
            self._discard(claim)
            self._offer_next(claims)

        def later() -> None:
            claim.lock.unlock()
            self._offer_next(claims)

        moment = QDateTime.fromSecsSinceEpoch(int(claim.recovery.saved_at))
        question = (
            f"Treewright ended before your work on {snapshot.title} was saved. Restore it as it"
            f" was on {QLocale().toString(moment, QLocale.FormatType.ShortFormat)}?"
        )
        ask(self._window, question, {"Restore": restore, "Discard": discard}, later)
        return True

    def _restore(self, claim: _Claim, title: str) -> None:
        def show(restored: tuple[Project, View, Path | None]) -> None:
            project, view, path = restored
            show_project(self._window, project, f"Restore {title}", path, view)
            self._document.mark_saved(None, path)
            if snapshot := claim.recovery.snapshot():
                self._document.file_versions.extend(snapshot.file_versions)
            # The folder becomes this window's, so the work is never without a copy.
            if claim.lock.tryLock(0):
                self._own = claim

        # A file that is still being opened would replace the restored work.
        self._jobs.cancel_labelled()
        done = unless_edited_meanwhile(self._window, show)
        self._jobs.start("open", claim.recovery.read, done, label=f"Restoring {title}")
