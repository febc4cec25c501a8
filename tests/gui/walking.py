"""A seeded user who does anything that the window offers, often without waiting for it.

Results reach the window only through the event loop. After a step the walker either waits for all
of them or lets none through, so a seed takes the same path on a slow machine and on a fast one.
With `racing`, it waits a few milliseconds instead: that finds more, but cannot be repeated.
"""

import gc
import random
import time
from collections import Counter

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from gui.frontier.gestures import EditablePlot
from gui.widgets.panel import Panel
from tests.gui.filling import accepting_button, fill_in

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
KEYS = [Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right, Key.Key_Space, Key.Key_Return]
KEYS += [Key.Key_Delete, Key.Key_Home, Key.Key_End, Key.Key_Tab, Key.Key_Escape]
TEXTS = ["", "0", "1", "2", "-3", "0.5", "40", "2,5", "a", "<b>x", "2020-02-30"]
CONTROLS = (QAbstractButton, QComboBox, QAbstractSpinBox, QAbstractSlider, QLineEdit, QTabBar)
# Seconds. The first tree may wait for the kernels to compile.
_PATIENCE, _HUNG = 20, 400
HANDLERS = ("mousePressEvent", "mouseReleaseEvent", "mouseMoveEvent", "keyPressEvent")


def can_be_used(widget):
    if not widget.isEnabled() or widget.visibleRegion().isEmpty():
        return False
    own = (kind for kind in type(widget).__mro__ if kind.__module__.startswith("gui."))
    return isinstance(widget, (*CONTROLS, QAbstractScrollArea)) or any(
        handler in vars(kind) for kind in own for handler in HANDLERS
    )


def what_is_shown(panel):
    """The panel's words and the first cells of its tables."""
    shown = []
    for widget in panel.findChildren(QWidget):
        if not widget.isVisible():
            continue
        shown.append(widget.text() if isinstance(widget, QLabel) else widget.accessibleName())
        if isinstance(widget, QAbstractItemView) and (model := widget.model()) is not None:
            shown.append(model.rowCount())
            shown += [model.index(row, at).data() for row in range(3) for at in range(4)]
    return Counter(str(each) for each in shown if each)


class Walker:
    def __init__(self, window, wait, files, seed, racing=False):
        self.window, self.wait, self.files, self.racing = window, wait, files, racing
        self.random = random.Random(seed)
        self.trail, self.tried = [], Counter()
        # What the file chooser will give, if not a random file, and the files it named for saving.
        self.next_file, self.written = None, []

    def note(self, step):
        self.trail.append(step)

    def least_tried(self, names):
        fewest = min(self.tried[name] for name in names)
        name = self.random.choice([name for name in names if self.tried[name] == fewest])
        self.tried[name] += 1
        return name

    def step(self):
        dialog = QApplication.activeModalWidget()
        if (popup := QApplication.activePopupWidget()) is not None:
            self.choose_from(popup)
        elif dialog is not None and self.random.random() < 0.1:
            self.note(f"leave {dialog.windowTitle()}")
            QTest.keyClick(dialog, self.random.choice([Key.Key_Return, Key.Key_Escape]))
        elif dialog is not None and self.random.random() < 0.2:
            self.accept(dialog)
        elif dialog is not None:
            self.use_a_control(dialog)
        elif self.window.document.project is None:
            self.open_a_file()
            self.settle()
        else:
            moves = {
                self.use_a_control: 50,
                self.run_a_command: 27,
                self.show_a_tab: 12,
                self.select_a_node: 5,
                self.cancel: 1,
                self.resize: 1,
                gc.collect: 0.5,
                self.open_a_file: 0.7,
            }
            self.random.choices(list(moves), list(moves.values()))[0]()
            if self.random.random() < 0.2:
                self.check_nothing_is_stale()
        if self.racing:
            self.wait(self.random.choice([1, 1, 1, 15]))
        elif self.random.random() < 0.6:
            self.settle()
        else:
            for kind in (QEvent.Type.LayoutRequest, QEvent.Type.DeferredDelete):
                QApplication.sendPostedEvents(None, kind)

    def settle(self, enough=None):
        """Wait for every job, and every timer that will start one or change a panel."""
        began, quiet, jobs = time.monotonic(), 0, self.window.jobs
        worked = time.process_time()
        while quiet < 3:
            self.wait(2)
            done = enough() if enough else jobs.idle and not self.timers()
            quiet = quiet + 1 if done else 0
            # Such as leaving one out for a neural network. By processor time, or else a busy
            # machine would cancel ordinary work and the seed would take another path.
            if self.window.document.project and time.process_time() > worked + _PATIENCE:
                jobs.cancel_labelled()
            limit = _HUNG if self.window.isVisible() else _PATIENCE
            assert time.monotonic() < began + limit, (
                f"still busy: {jobs.awaited}, {[each.parent() for each in self.timers()]}"
            )

    def timers(self):
        active = (each for each in self.window.findChildren(QTimer) if each.isActive())
        return [each for each in active if each.isSingleShot() and each.interval() < 1000]

    def accept(self, dialog):
        """Fill it in and press its main button, or else close it. Whether that could be done."""
        self.note(f"accept {dialog.windowTitle()}")
        self.settle()
        if not isValid(dialog) or not dialog.isVisible():
            return True
        fill_in(dialog, self.window.document.project, self.random)
        self.settle()
        if (button := accepting_button(dialog, self.random)) is None:
            return dialog.close()
        enabled = button.isEnabled()
        button.click()
        return enabled

    def carry_out(self, name):
        """Run a command to its end, through all of its menus and dialogs."""
        self.note(f"carry out {name}")
        self.window.action(name).trigger()
        for _ in range(6):
            self.settle()
            if (popup := QApplication.activePopupWidget()) is not None:
                self.choose_from(popup, first=True)
            elif (dialog := QApplication.activeModalWidget()) is not None:
                title = dialog.windowTitle()
                assert self.accept(dialog), f"{name}: teach filling.py to fill in “{title}”"
            else:
                return
        raise AssertionError(f"{name}: its dialog does not close when accepted")

    def quit_in_haste(self):
        """With work under way, and giving any answer to the question about unsaved work."""
        while dialog := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            dialog.close()
        for name in ("compare_models", "cross_validate", "regrow"):
            self.window.action(name).trigger()
        while self.window.isVisible():
            if dialog := QApplication.activeModalWidget():
                self.use_a_control(dialog)
            else:
                self.note("quit")
                self.window.action("quit").trigger()
            self.settle(enough=self.may_answer_again)
        self.settle()

    def may_answer_again(self):
        """Saving waits for the step under way, and for nothing else."""
        saving = any(job.label.startswith("Saving") for job in self.window.jobs.labelled)
        return not saving and not self.window.jobs.running(self.window.document)

    def open_a_file(self):
        path, target = self.random.choice(self.files)
        self.note(f"open {path.name} {target}")
        self.window.open_path(path, target)
        if self.random.random() < 0.7:
            self.settle()

    def run_a_command(self):
        names = [name for name in self.window.commands if self.window.action(name).isEnabled()]
        name = self.least_tried([name for name in names if name != "quit"])
        self.note(f"command {name}")
        self.window.action(name).trigger()

    def show_a_tab(self):
        name = self.least_tried(list(self.window.workbench.pages))
        page = self.window.workbench.pages[name]
        tabs = self.window.workbench.tabs[page.spec.area]
        if tabs.isTabVisible(tabs.indexOf(page)):
            self.note(f"tab {name}")
            self.window.show_panel(name)

    def select_a_node(self):
        if (tree := self.window.document.tree) is not None:
            self.note(f"node {(chosen := self.random.choice(tree.structure.ids.tolist()))}")
            self.window.document.select_node(chosen)

    def cancel(self):
        self.note("cancel")
        self.window.jobs.cancel_labelled()
        self.settle()
        # A cancelled panel rightly shows less than a refreshed one, which is not staleness.
        for panel in self.window.findChildren(Panel):
            panel.invalidate()

    def resize(self):
        self.note("resize")
        self.window.resize(self.random.randint(900, 1500), self.random.randint(560, 900))

    def choose_from(self, popup, first=False):
        entries = [each for each in popup.actions() if each.isEnabled() and each.text()]
        popup.close()
        if isinstance(popup, QMenu) and entries:
            entry = entries[0] if first else self.random.choice(entries)
            self.note(f"menu {entry.text()}")
            entry.trigger()

    def use_a_control(self, within=None):
        if within is None:
            areas = [tabs.currentWidget() for tabs in self.window.workbench.tabs.values()]
            others = [each for each in self.window.findChildren(QDialog) if not each.isModal()]
            within = self.random.choice([each for each in areas + others if each.isVisible()])
        if not (usable := [each for each in within.findChildren(QWidget) if can_be_used(each)]):
            return
        kind = self.least_tried([type(each) for each in usable])
        rare = [each for each in usable if type(each) is kind]
        widget = self.random.choice(self.random.choice([usable, rare]))
        name = widget.objectName() or widget.accessibleName()[:40]
        self.note(f"use {type(widget).__name__} {name} in {type(within).__name__}")
        widget.setFocus()
        if isinstance(widget, QAbstractButton):
            # A button's own menu would block until it is closed.
            menu = getattr(widget, "menu", lambda: None)()
            menu.popup(widget.mapToGlobal(QPoint())) if menu else widget.click()
        elif isinstance(widget, QComboBox):
            at = self.random.randrange(max(widget.count(), 1))
            if widget.model().index(at, 0).flags() & Qt.ItemFlag.ItemIsEnabled:
                widget.setCurrentIndex(at)
                widget.activated.emit(at)
        elif isinstance(widget, QLineEdit | QAbstractSpinBox):
            widget.selectAll()
            QTest.keyClicks(widget, self.random.choice(TEXTS))
            QTest.keyClick(widget, self.random.choice([Key.Key_Return, Key.Key_Tab, Key.Key_Up]))
        else:
            self.point_at(widget)

    def point_at(self, widget):
        surface = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        start, end = (
            QPoint(
                self.random.randint(0, surface.width()), self.random.randint(0, surface.height())
            )
            for _ in range(2)
        )
        gesture = self.random.choice(["click", "click", "double", "drag", "key", "menu"])
        self.note(f"  {gesture} at {start.toTuple()}")
        if gesture == "key":
            QTest.keyClick(widget, self.random.choice(KEYS))
        elif gesture == "menu":
            reason = QContextMenuEvent.Reason.Mouse
            event = QContextMenuEvent(reason, start, surface.mapToGlobal(start))
            QApplication.sendEvent(surface, event)
        elif gesture == "drag" and not isinstance(widget, QAbstractItemView):
            QTest.mousePress(surface, LEFT, pos=start)
            QTest.mouseMove(surface, (start + end) / 2)
            QTest.mouseMove(surface, end)
            QTest.mouseRelease(surface, LEFT, pos=end)
        else:
            QTest.mouseClick(surface, LEFT, pos=start)
            if gesture == "double":
                QTest.mouseDClick(surface, LEFT, pos=start)
                QTest.mouseRelease(surface, LEFT, pos=start)
        if isValid(surface):
            QApplication.sendEvent(surface, QEvent(QEvent.Type.Leave))

    def check_nothing_is_stale(self):
        """A panel that is up to date shows the same after being told to refresh."""
        self.settle()
        if QApplication.activeModalWidget():
            return
        self.note("check")
        # The frontier's caption names the region under the pointer, which is no part of the state.
        for plot in self.window.findChildren(EditablePlot):
            plot.leaveEvent(QEvent(QEvent.Type.Leave))
        panels = [each for each in self.window.findChildren(Panel) if each.isVisible()]
        document = self.window.document
        state, before = (
            (document.project, document.record_leaf_id is None),
            [what_is_shown(each) for each in panels],
        )
        for panel in panels:
            panel.invalidate()
        self.settle()
        # What if lights its path anew even if the user had cleared it.
        if state == (document.project, document.record_leaf_id is None):
            for panel, shown in zip(panels, before, strict=True):
                now = what_is_shown(panel)
                assert now == shown, f"{panel.objectName()}: {shown - now} became {now - shown}"
