"""Running beside other processes, and within a container's CPU quota.

GNU OpenMP's threads spin for milliseconds at each barrier. If one of them is descheduled, the
others spin through their time slices, and every operation takes many times as long.
`OMP_WAIT_POLICY` is read before spaCy imports this package. However, the runtime spins only 100
times while it manages more threads than there are CPUs (see `GOMP_SPINCOUNT` in its manual), so
sleeping threads turn spinning off. The thread count stays the same, and so do the results.
"""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread

import torch

_TASK_DIRECTORY = Path("/proc/self/task")
_SAMPLE_SECONDS = 0.25
_NO_SPIN_SECONDS = 10.0
# Spinning stops if the threads wait for a CPU for this fraction of the elapsed time.
_MAX_WAIT_FRACTION = 0.15
_PARALLEL_SIZE = 2**17  # PyTorch fills a tensor of this size in a parallel region


class ContentionMonitor:
    """Turns OpenMP's spinning off for a while whenever this process waits for CPUs."""

    def __init__(self) -> None:
        self._next_sample_time = 0.0
        self._sample: tuple[float, dict[str, float]] | None = None

    def adapt_spinning(self) -> None:
        """Compare the threads' waiting times with the previous sample. Call it for each batch."""
        now = time.monotonic()
        if now < self._next_sample_time or torch.get_num_threads() == 1:
            return
        previous, waits = self._sample, read_wait_seconds()
        self._sample, self._next_sample_time = (now, waits), now + _SAMPLE_SECONDS
        if previous is None:
            return
        waited = sum(wait - previous[1].get(task, 0) for task, wait in waits.items())
        if waited > _MAX_WAIT_FRACTION * (now - previous[0]):
            stop_spinning(_NO_SPIN_SECONDS)
            # Waking a thread also counts as waiting, so only spinning threads are sampled.
            self._sample, self._next_sample_time = None, now + _NO_SPIN_SECONDS


def read_wait_seconds() -> dict[str, float]:
    """Return each thread's total time on Linux's run queues. It is empty on other systems."""
    waits = {}
    with suppress(OSError):  # a thread can exit while it is listed
        for task in _TASK_DIRECTORY.iterdir():
            waits[task.name] = int((task / "schedstat").read_bytes().split()[1]) / 1e9
    return waits


def stop_spinning(seconds: float) -> None:
    """Keep more OpenMP threads than CPUs asleep for `seconds`."""

    def hold_thread_pool() -> None:
        torch.ones(_PARALLEL_SIZE, device="cpu")  # each calling thread gets its own pool
        time.sleep(seconds)

    pool_size = torch.get_num_threads() - 1
    for _ in range(len(os.sched_getaffinity(0)) // pool_size):
        Thread(target=hold_thread_pool, daemon=True).start()


@cache
def limit_threads() -> None:
    """Limit PyTorch's threads to the CPU quota and affinity, unless `OMP_NUM_THREADS` is set."""
    from joblib import cpu_count

    if "OMP_NUM_THREADS" not in os.environ and (count := cpu_count()) < torch.get_num_threads():
        torch.set_num_threads(count)


adapt_spinning = ContentionMonitor().adapt_spinning
