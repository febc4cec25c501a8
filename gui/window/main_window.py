"""The main window: menus and toolbar from the features' commands, around their panels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QMainWindow,
    QMenu,
    QMenuBar,
    QSizePolicy,
    QStackedWidget,
    QToolBar,
    QWidget,
)

from engine.errors import Cancelled, UserError
from engine.pausing import long_task
from engine.project.project import Project
from gui.document import Document
from gui.jobs import Jobs
from gui.log import log
from gui.theme import THEME, icon
from gui.widgets.banner import Banner
from gui.widgets.dialogs import ask
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.tab_order import move_focus
from gui.widgets.text import tooltip
from gui.window.actions import Command, Menu, Tab, features
from gui.window.overrides import guard_overrides
from gui.window.status import StatusBar
from gui.window.workbench import Workbench

PROJECT_SUFFIX = ".treewright"


class Window(QMainWindow):
    # A file was opened or saved: its Path.
    file_used = Signal(object)
    closing = Signal()

    def __init__(self) -> None:
        guard_overrides()
        super().__init__()
        THEME.apply(THEME.choice or "system")
        self.jobs = Jobs(self)
        self.document = Document(self.jobs, self)
        # Calls its argument once nothing unsaved would be lost. The projects feature sets it.
        self.when_safe_to_leave: Callable[[Callable[[], object]], object] = lambda go: go()
        self._may_close = False
        declared = features()
        self.commands = {each.name: each for feature in declared for each in feature.commands}
        self._actions = {name: self._make_action(each) for name, each in self.commands.items()}
        self.workbench = Workbench((each for one in declared for each in one.panels), self)
        self._lay_out()
        self.jobs.failed.connect(self.show_error)
        self.document.opened.connect(self._show_workbench)
        self.document.confirmation_needed.connect(self._confirm)
        document = self.document
        for signal in (document.changed, document.node_selected, document.saved_changed):
            signal.connect(self.update_actions)
        THEME.changed.connect(self.load_icons)
        for feature in declared:
            if feature.install is not None:
                feature.install(self)
        self.update_actions()

    def action(self, name: str) -> QAction:
        return self._actions[name]

    def panel(self, name: str) -> QWidget:
        return self.workbench.pages[name].panel()

    def show_panel(self, name: Tab) -> QWidget:
        """Bring a tab to the front. To call its panel, go through its PanelSpec."""
        return self.workbench.show_panel(name)

    def set_start_page(self, page: QWidget) -> None:
        self.stack.removeWidget(self.stack.widget(0) or page)
        self.stack.insertWidget(0, page)
        self.stack.setCurrentIndex(0)

    def reset_size(self) -> None:
        self.resize(QSize(1366, 740).boundedTo(self.screen().availableSize()))

    def open_path(self, path: Path, target: str | None = None) -> None:
        """Open a project or a data file, after asking about unsaved work."""
        if path.suffix.lower() == PROJECT_SUFFIX:
            from gui.projects.files import open_project

            self.when_safe_to_leave(lambda: open_project(self, path))
        else:
            from gui.importing.opening import open_data

            self.when_safe_to_leave(lambda: open_data(self, path, target))

    def start_project(self, project: Project) -> None:
        """Show a table that was just read, with its notes, and grow a tree if it has no model."""
        for tabs in self.workbench.tabs.values():
            tabs.setCurrentIndex(0)
        self.document.open(project, f"Open {project.source_name}")
        if notes := project.notes():
            self.notify(" ".join(notes))
        if not project.models:
            self.document.run("Growing the tree", Project.with_default_tree, undoable=False)

    def notify(self, text: str) -> None:
        self.banner.say(text, problem=False)

    def show_error(self, error: BaseException) -> None:
        if isinstance(error, Cancelled):
            self.statusBar().showMessage("Cancelled", 3000)
        elif isinstance(error, UserError):
            self.banner.say(str(error), problem=True)
        elif isinstance(error, MemoryError):
            self.banner.say("There is not enough free memory for that.", problem=True)
        else:
            log.error("Unexpected error", exc_info=error)
            cause = f"{type(error).__name__}: {error}"
            self.banner.say(
                f"Something went wrong ({cause}). Your work is still here, and the details are"
                " in the log (Help, About).",
                problem=True,
            )

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Show an error of the block in the window, and carry on after it."""
        try:
            with long_task():
                yield
        except Exception as error:
            self.show_error(error)

    def update_actions(self) -> None:
        for name, command in self.commands.items():
            enabled = command.enabled(self.document)
            self._actions[name].setVisible(enabled or not command.contextual)
            self._actions[name].setEnabled(enabled)
            if command.checked is not None:
                self._actions[name].setChecked(command.checked(self))
        project, path = self.document.project, self.document.path
        name = path.name if path else project.source_file.name if project else ""
        self.setWindowTitle(f"{name or 'Untitled'}[*] – Treewright" if project else "Treewright[*]")
        self.setWindowModified(self.document.modified)

    def load_icons(self) -> None:
        for name, command in self.commands.items():
            if command.icon:
                self._actions[name].setIcon(icon(command.icon))

    def menuBar(self) -> QMenuBar:
        """Qt's own would make another, in place of the row that holds this one."""
        return self._menu_bar

    def event(self, event: QEvent, /) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        # Everything in the window that has changed is painted in this one call.
        with long_task(may_continue=True):
            return super().event(event)

    def focusNextPrevChild(self, forwards: bool, /) -> bool:
        return move_focus(self, forwards) or super().focusNextPrevChild(forwards)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_toolbar()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if files := [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]:
            event.acceptProposedAction()
            self.open_path(Path(files[0]))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            self.when_safe_to_leave(self.close_now)
        if not self._may_close:
            event.ignore()
            return
        self.closing.emit()
        self.hide()
        self.jobs.close()
        event.accept()

    def close_now(self) -> None:
        """Close without asking."""
        self._may_close = True
        self.close()

    def _make_action(self, command: Command) -> QAction:
        action = QAction(command.text, self)
        action.setObjectName(command.name)
        action.setCheckable(command.checked is not None)
        if isinstance(command.shortcut, str):
            action.setShortcuts(QKeySequence.listFromString(command.shortcut))
        else:
            action.setShortcuts(command.shortcut)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        tip = command.tip or action.iconText()
        action.setToolTip(tooltip(f"{tip} ({keys})" if keys else tip))
        if command.toolbar:
            action.setIconText(command.toolbar)
        action.triggered.connect(lambda: self._run(command))
        return action

    def _run(self, command: Command) -> None:
        with self.showing_errors():
            command.run(self)
        self.update_actions()

    def _lay_out(self) -> None:
        self.toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(17, 17))
        self.toolbar.setObjectName("toolbar")
        self.toolbar.hide()
        # The menus and the toolbar share a row, which leaves its height to the tree.
        self._menu_bar, top = QMenuBar(self), QWidget()
        self._menu_bar.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        hbox(self._menu_bar, Stretch(1), self.toolbar, on=top, margins=(2, 2, 2, 0), spacing=12)
        self.setMenuWidget(top)
        self.menus = {menu: self._menu_bar.addMenu(menu.value) for menu in Menu}
        ordered = sorted(self.commands.values(), key=lambda command: command.order)
        for menu, shown in self.menus.items():
            commands = [command for command in ordered if command.menu is menu]
            self._fill(shown, commands)
            if on_toolbar := [self._actions[each.name] for each in commands if each.toolbar]:
                if self.toolbar.actions():
                    self.toolbar.addSeparator()
                self.toolbar.addActions(on_toolbar)
        self.banner = Banner()
        self.stack = QStackedWidget()
        self.stack.addWidget(QWidget())
        self.stack.addWidget(self.workbench)
        body = QWidget()
        # For a feature's standing strip.
        self.notices = vbox(self.banner, margins=0, spacing=2)
        vbox(self.notices, (self.stack, 1), on=body, margins=(4, 0, 4, 0), spacing=2)
        self.setCentralWidget(body)
        self.setStatusBar(StatusBar(self.document))
        self.setAcceptDrops(True)
        self.reset_size()

    def _fill(self, menu: QMenu, commands: list[Command]) -> None:
        holders = {"": menu}
        for _, group in groupby(commands, lambda command: command.order // 10):
            menu.addSeparator()
            for command in group:
                if command.submenu not in holders:
                    holders[command.submenu] = menu.addMenu(command.submenu)
                holders[command.submenu].addAction(self._actions[command.name])

    def _fit_toolbar(self) -> None:
        """In a narrow window its buttons lose their captions, so that none is out of sight."""
        captions = [action.iconText() for action in self.toolbar.actions()]
        needed = sum(self.fontMetrics().horizontalAdvance(x) + 36 if x else 15 for x in captions)
        fits = needed + self._menu_bar.sizeHint().width() + 30 <= self.width()
        style = Qt.ToolButtonStyle
        self.toolbar.setToolButtonStyle(
            style.ToolButtonTextBesideIcon if fits else style.ToolButtonIconOnly
        )

    def _show_workbench(self) -> None:
        self.banner.hide()
        if self.toolbar.isHidden():
            self.load_icons()
            self.toolbar.show()
        self.stack.setCurrentWidget(self.workbench)
        # Left to Qt, the focus lands on some control, which an arrow key would then change.
        self.workbench.focus_centre()

    def _confirm(self, request: tuple[str, Callable[[], None], Callable[[], None]]) -> None:
        question, yes, no = request
        ask(self, question, {"Discard": yes}, no)
