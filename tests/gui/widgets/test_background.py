import threading

import pytest

from engine.errors import UserError
from gui.document import Document
from gui.jobs import Jobs
from gui.widgets.background import Background
from tests.projects import full_project


class Doubler:
    """Doubles `number` in the background, once the gate is open."""

    def __init__(self, qtbot):
        self.qtbot, self.jobs, self.gate = qtbot, Jobs(), threading.Event()
        self.document = Document(self.jobs)
        self.number, self.error, self.runs, self.reported = 1, None, [], []
        self.background = Background[int](self.document, lambda: self.number, keep=2)
        self.jobs.failed.connect(self.reported.append)
        self.gate.set()

    def get(self):
        number = self.number

        def work(progress):
            self.runs.append(number)
            while not self.gate.wait(0.002):
                progress.check()
            if self.error:
                raise self.error
            return 2 * number

        return self.background.get(work, "Doubling")

    def settled(self, number):
        self.number = number
        self.get()
        self.qtbot.waitUntil(lambda: self.jobs.idle)
        return self.get()


@pytest.fixture
def doubler(qtbot):
    yield (made := Doubler(qtbot))
    made.jobs.close()


def test_each_result_is_computed_once_while_it_is_remembered(doubler):
    assert [doubler.settled(each) for each in (1, 2, 1, 0, 2, 1)] == [2, 4, 2, 0, 4, 2]
    assert doubler.runs == [1, 2, 0, 1]
    assert doubler.settled(None) is None
    assert len(doubler.runs) == 4


def test_a_result_that_arrives_after_its_inputs_changed_is_not_current(doubler, qtbot):
    assert doubler.get() is None
    doubler.number = 5
    qtbot.waitUntil(lambda: doubler.jobs.idle)
    assert doubler.background.result is None
    assert doubler.settled(5) == 10


def test_slow_work_is_overdue_and_stops_when_the_document_outdates_it(doubler, qtbot):
    doubler.gate.clear()
    with qtbot.waitSignal(doubler.background.changed):
        doubler.get()
        assert not doubler.background.overdue
    assert doubler.background.overdue
    doubler.document.changed.emit()
    assert doubler.background.running
    doubler.number = 2
    doubler.document.changed.emit()
    assert doubler.jobs.idle and not doubler.background.failure


def test_cancelled_work_waits_for_a_retry(doubler):
    doubler.gate.clear()
    doubler.get()
    doubler.jobs.cancel_labelled()
    doubler.gate.set()
    assert (doubler.settled(1), doubler.background.failure) == (None, "Cancelled.")
    doubler.background.retry()
    assert doubler.settled(1) == 2


@pytest.mark.parametrize(
    ("error", "failure", "reported"),
    [(UserError("Too few rows."), "Too few rows.", 0), (KeyError(), "This could not be", 1)],
)
def test_a_failure_belongs_to_its_inputs(doubler, error, failure, reported):
    doubler.error = error
    assert doubler.settled(1) is doubler.settled(1) is None
    assert doubler.background.failure.startswith(failure)
    assert (doubler.runs, len(doubler.reported)) == ([1], reported)
    doubler.error = None
    assert (doubler.settled(2), doubler.background.failure) == (4, "")


def test_opening_a_project_forgets_the_results(doubler):
    doubler.settled(1)
    doubler.document.open(full_project(), "Open")
    assert doubler.background.result is None
