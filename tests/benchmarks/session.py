"""An analyst's session in the real program, timed from inside. It prints a JSON line a step.

python -m tests.benchmarks.session SCRIPT FOLDER [FILE]

It imports nothing that the program would not, so that late imports are part of what it times.
"""

import json
import logging
import resource
import sys
import time
from logging.handlers import BufferingHandler
from pathlib import Path

import psutil
from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog

# A step ends after this long without a job, which outlasts the panels' own short timers.
QUIET_SECONDS = 0.2


class Session:
    """Plays a script, which yields (name, action) or (name, action, finished)."""

    def __init__(self, script, folder, source):
        self.script, self.folder, self.source = script, folder, source
        self.window = self.steps = self.step = None
        # What the script wants printed with each step.
        self.facts = {}
        self.timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.tick)
        self.timer.start()
        self.errors = BufferingHandler(1000)
        logging.getLogger("treewright").addHandler(self.errors)

    def command(self, name, saved_as=""):
        QFileDialog.getOpenFileName = lambda *_: (str(self.source), "")
        QFileDialog.getSaveFileName = lambda *_: (str(self.folder / saved_as), "")
        assert self.window.action(name).isEnabled(), name
        self.window.action(name).trigger()

    def click_tab(self, name):
        bench = self.window.workbench
        bench.tabs[bench.pages[name].spec.area].setCurrentWidget(bench.pages[name])

    @property
    def dialog(self):
        return next(filter(QDialog.isVisible, self.window.findChildren(QDialog)), None)

    def tick(self):
        try:
            if self.window is None:
                self.window = next(w for w in QApplication.topLevelWidgets() if hasattr(w, "jobs"))
                self.steps = self.script(self)
            if self.step is None or self.step.has_ended(self.window):
                self.begin_next()
        except BaseException as error:
            sys.__excepthook__(type(error), error, error.__traceback__)
            self.end(1)

    def begin_next(self):
        for record in self.errors.buffer:
            raise record.exc_info[1]
        if self.step is not None:
            print(json.dumps(self.step.result() | self.facts), flush=True)
        if (planned := next(self.steps, None)) is None:
            self.end(0)
            return
        name, action, *finished = planned
        self.step = Step(name, *finished)
        action()

    def end(self, status):
        self.timer.stop()
        self.window.close_now()
        # The offscreen platform would free a copied picture after Python has ended, and crash.
        QApplication.clipboard().clear()
        QApplication.exit(status)


class Step:
    def __init__(self, name, finished=None):
        self.name, self.finished = name, finished
        self.began = self.ticked = self.worked = self.told = time.perf_counter()
        self.stall = self.untold = 0.0

    def has_ended(self, window):
        now = time.perf_counter()
        self.stall = max(self.stall, now - self.ticked)
        if not window.jobs.idle or self.ticked == self.began or self.finished:
            self.worked = now
        if not window.jobs.awaited or window.statusBar().bar.isVisible():
            self.told = now
        self.ticked, self.untold = now, max(self.untold, now - self.told)
        return self.finished() if self.finished else now - self.worked > QUIET_SECONDS

    def result(self):
        return {
            "name": self.name,
            "seconds": self.worked - self.began,
            "stall": self.stall,
            "without_progress": self.untold,
            "clock": time.time(),
            "megabytes": psutil.Process().memory_info().rss / 2**20,
            "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10,
        }


def play(script_name, folder, source=""):
    from main import main
    from tests.benchmarks import scripts

    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
    _application = QApplication([])
    _session = Session(getattr(scripts, script_name), Path(folder), Path(source))
    return main([])


if __name__ == "__main__":
    sys.exit(play(*sys.argv[1:]))
