import threading

from engine import pausing
from engine.progress import Progress
from engine.threads import parallel_map


def checking_worker():
    worker = threading.Thread(target=Progress().check)
    worker.start()
    return worker


def test_workers_wait_for_a_long_task_and_the_task_itself_does_not(monkeypatch):
    monkeypatch.setattr(pausing, "_LONGEST", 600)
    with pausing.long_task():
        threading.Event().wait(0.05)
        worker = checking_worker()
        Progress().check()
        worker.join(0.1)
        assert worker.is_alive()
    worker.join()


def test_a_task_that_waits_for_a_worker_is_not_kept_waiting():
    with pausing.long_task():
        threading.Event().wait(0.05)
        worker = checking_worker()
        worker.join(30)
        assert not worker.is_alive()


def test_a_task_that_shares_out_its_own_work_pauses_nobody(monkeypatch):
    monkeypatch.setattr(pausing, "_LONGEST", 600)
    monkeypatch.setenv("TREEWRIGHT_THREADS", "2")
    both = threading.Barrier(2, timeout=30)
    with pausing.long_task():
        threading.Event().wait(0.05)
        assert sorted(parallel_map(lambda _: both.wait(), "ab")) == [0, 1]
