"""What the timed sessions do. See session.py."""

import gc
import sys
import time
from functools import partial

_LONG_JOBS = ("cross_validate", "check_stability", "compare_models")
_EDITS = ("prune_below", "split_best", "grow_level", "grow_subtree", "prune_weakest")


def start(session):
    yield "The window is up", session.window.repaint, lambda: True


def first_tree(session):
    """A sample is clicked a second after the window is up."""
    from gui.start.samples import open_sample, samples

    clicked = time.perf_counter() + 1
    yield "On the start page", lambda: None, lambda: time.perf_counter() > clicked
    shown = session.window.action("export_diagram").isEnabled
    yield "The first tree", partial(open_sample, session.window, samples()[0]), shown
    yield "The rest of the start", lambda: None


def _opening(session):
    yield "Open and grow", partial(session.window.open_path, session.source, "y")
    assert session.window.document.tree is not None


def _editing(session):
    document = session.window.document
    for name in _EDITS:
        document.select_node(document.tree.structure.ids[1])
        yield f"Edit: {name.replace('_', ' ')}", partial(session.command, name)
    for name in ("undo", "redo", "regrow"):
        yield name.capitalize(), partial(session.command, name)


def _saving(session):
    yield "Save", partial(session.command, "save_as", "saved.treewright")


def _tabs(session, occasion):
    for name, page in session.window.workbench.pages.items():
        if page.spec.with_sides:
            yield f"Tab: {page.spec.title}, {occasion}", partial(session.click_tab, name)
    for name, page in session.window.workbench.pages.items():
        if not page.spec.with_sides:
            yield f"Tab: {page.spec.title}, {occasion}", partial(session.click_tab, name)
    for name in ("canvas", "grow", "node", "matrix"):
        session.click_tab(name)


def _dialogs(session, *names):
    for name in names:
        yield f"Dialog: {name.replace('_', ' ')}", partial(session.command, name)
        session.dialog.reject()


def _begin(session, name):
    """If asked whether a sample will do, the answer is yes."""
    session.command(name)
    if (question := session.dialog) is not None:
        question.defaultButton().click()


def _cancelled(session, name):
    """Cancel is clicked after 1.5 s."""
    window, due = session.window, time.perf_counter() + 1.5
    title, begin = name.replace("_", " "), partial(_begin, session, name)
    yield f"Start: {title}", begin, lambda: time.perf_counter() > due
    cancel = window.statusBar().cancel
    yield f"Cancel: {title}", cancel.click, lambda: not cancel.isVisible()


def tour(session):
    """The file is opened at once, before the background loading has got anywhere."""
    yield from _opening(session)
    yield from _tabs(session, "first shown")
    yield from _editing(session)
    yield from _dialogs(session, "edit_split", "export_diagram", "export_rules", "read_again")
    yield from _dialogs(session, "fold_settings", "import_summary")
    yield "Copy the diagram", partial(session.command, "copy_diagram")
    yield "Export the report", partial(session.command, "export_report", "report.html")
    yield "Export slides", partial(session.command, "export_slides", "tree.pptx")
    yield "Export the workbook", partial(session.command, "export_workbook", "tree.xlsx")
    yield "Score the file", partial(session.command, "score_file", "scored.csv")
    session.dialog.reject()
    yield from _saving(session)
    yield "Reopen", partial(session.window.open_path, session.folder / "saved.treewright")
    for name in _LONG_JOBS:
        yield from _cancelled(session, name)


def studies(session):
    """The long jobs, run to their end."""
    yield from _opening(session)
    for name in _LONG_JOBS:
        yield name.replace("_", " ").capitalize(), partial(_begin, session, name)
    yield "Tab: Regression", partial(session.click_tab, "regression")
    yield "Fit a regression", session.window.panel("regression").fit


def main_job(session):
    yield from _opening(session)
    yield from _editing(session)
    yield from _saving(session)


def _megabytes_held(history):
    """The arrays and objects that the history reaches, each counted once."""
    import numpy as np

    seen, waiting, total = set(), [history], 0
    while waiting:
        each = waiting.pop()
        if id(each) not in seen and not callable(each):
            seen.add(id(each))
            total += sys.getsizeof(each)
            waiting.extend([each.base] if isinstance(each, np.ndarray) else gc.get_referents(each))
    return total / 2**20


def many_edits(session):
    window, document = session.window, session.window.document

    def edit(count):
        for at in range(count):
            document.select_node(document.tree.structure.ids[0])
            session.command(("prune_below", "split_best", "grow_level", "regrow")[at % 4])
            yield
        session.facts["history_megabytes"] = _megabytes_held(document.history)

    def run(count):
        edits = edit(count)
        return lambda: window.jobs.idle and next(edits, True)

    yield from _opening(session)
    yield "The first edits", lambda: None, run(100)
    yield "A thousand edits", lambda: None, run(1000)
