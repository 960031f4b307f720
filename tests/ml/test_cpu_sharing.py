import os
import sys
import time

import joblib
import pytest
import torch

from spacy_jere.ml import cpu_sharing

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def two_threads():
    thread_count = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(thread_count)


@pytest.mark.parametrize(("wait_fraction", "expected"), [(0.02, []), (0.6, [1, 12, 23])])
def test_spinning_stops_only_while_threads_wait(two_threads, monkeypatch, wait_fraction, expected):
    monitor, stop_times, now = cpu_sharing.ContentionMonitor(), [], 0
    monkeypatch.setattr(cpu_sharing.time, "monotonic", lambda: now)
    monkeypatch.setattr(cpu_sharing, "read_wait_seconds", lambda: {"1": now * wait_fraction})
    monkeypatch.setattr(cpu_sharing, "stop_spinning", lambda _: stop_times.append(now))
    while now < 30:
        monitor.adapt_spinning()
        now += 1
    assert stop_times == expected


@needs_linux
def test_stop_spinning_holds_more_openmp_threads_than_cpus(two_threads):
    before = set(cpu_sharing.read_wait_seconds())
    cpu_sharing.stop_spinning(3)
    deadline, expected = time.monotonic() + 3, 2 * len(os.sched_getaffinity(0))
    # Each holder is one Python thread and one OpenMP thread.
    while len(set(cpu_sharing.read_wait_seconds()) - before) < expected:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(("variable", "expected"), [(None, 1), ("2", 2)])
def test_threads_follow_the_cpu_quota(two_threads, monkeypatch, variable, expected):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if variable:
        monkeypatch.setenv("OMP_NUM_THREADS", variable)
    cpu_sharing.limit_threads.__wrapped__()
    assert torch.get_num_threads() == expected
