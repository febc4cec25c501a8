"""The status bar: what is open, and the progress of background work."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar

from engine.data.core.formatting import counted
from engine.data.core.partition import Part
from engine.progress import Progress
from gui.document import Document
from gui.widgets.text import label

_PART_NAMES = {
    Part.TRAINING: "for training",
    Part.TEST: "held out",
    Part.SEALED: "sealed",
    Part.EXCLUDED: "excluded",
    Part.UNUSABLE: "without a target or weight",
    Part.OUT_OF_SCOPE: "out of scope",
}
_SLOW_SECONDS = 0.3


class StatusBar(QStatusBar):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._jobs = document, document.jobs
        self.summary = label(tone="muted")
        self.summary.setIndent(6)
        self.activity = label()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(160)
        self.bar.setAccessibleName("Progress")
        self.cancel = QPushButton("Cancel")
        self.cancel.setObjectName("cancel")
        self.cancel.setStyleSheet("padding: 1px 10px")
        self.cancel.clicked.connect(self._jobs.cancel_labelled)
        self.addWidget(self.summary, 1)
        for widget in (self.activity, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self.sizeHint().height())
        self.setSizeGripEnabled(False)
        # Work that ends before the first tick never makes the bar flicker.
        self._timer = QTimer(self, interval=120)
        self._timer.timeout.connect(self._show_progress)
        self._jobs.changed.connect(self._follow_jobs)
        document.changed.connect(self._show_summary)
        self._show_progress()

    def _follow_jobs(self) -> None:
        if not self._jobs.labelled:
            self._show_activity()
        if not self._jobs.awaited:
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()

    def _show_activity(self) -> Progress | None:
        slow = time.monotonic() - _SLOW_SECONDS
        jobs = self._jobs.labelled or [job for job in self._jobs.awaited if job.began < slow]
        # A panel's own update has no Cancel, which would leave old figures standing as new.
        self.cancel.setVisible(bool(self._jobs.labelled))
        for widget in (self.activity, self.bar):
            widget.setVisible(bool(jobs))
        if not jobs:
            return None
        progress = jobs[-1].progress
        self.activity.setText(f"{(progress.text or jobs[-1].label or 'Updating')[:70]}…")
        return progress

    def _show_progress(self) -> None:
        """Only from the timer: moving the bar paints, at once, all that has changed anywhere."""
        if progress := self._show_activity():
            self.bar.setMaximum(0 if progress.fraction is None else 1000)
            self.bar.setValue(round((progress.fraction or 0) * 1000))

    def _show_summary(self) -> None:
        project = self._document.project
        if project is None:
            return
        sizes = project.partition.sizes.items()
        parts = ", ".join(f"{size:,} {_PART_NAMES[part]}" for part, size in sizes if size)
        noun = "sample " * project.problem.is_sample + project.problem.noun
        facts = [
            project.source_file.name[:50] or "Pasted table",
            f"{counted(sum(project.partition.sizes.values()), noun)}: {parts}",
        ]
        if project.model is not None:
            facts.append(f"{project.active[:70]}: {project.model.summary()}".removesuffix(": "))
        self.summary.setText("   ·   ".join(facts))
