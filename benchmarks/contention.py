"""Time `nlp()` and `nlp.update` alone and beside busy processes, with and without adaptation.

python benchmarks/contention.py MODEL DATA
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

from spacy.training import Example
from spacy.util import minibatch

from spacy_jere.data.loading import read_corpus
from spacy_jere.ml import cpu_sharing, triple_model
from spacy_jere.pipeline.loading import load_pipeline


@contextmanager
def run_busy_processes(count: int) -> Iterator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", "while 1: 0"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def measure_rate(step: Callable[[], object], seconds: float) -> float:
    started, step_count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds:
        step()
        step_count += 1
    return step_count / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path, help="annotated sentences with the model's relations")
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    nlp = load_pipeline(options.model)
    docs = read_corpus(nlp, options.data)[:32]
    batches = cycle(minibatch([Example(nlp.make_doc(doc.text), doc) for doc in docs], 8))
    texts, optimizer = cycle(doc.text for doc in docs), nlp.resume_training()
    optimizer.learn_rate = 0.0
    steps: dict[str, Callable[[], object]] = {
        "nlp()": lambda: nlp(next(texts)),
        "nlp.update": lambda: nlp.update(next(batches), sgd=optimizer),
    }
    for name, step in steps.items():
        rates = {}
        with patch.object(triple_model, "adapt_spinning", lambda: None):
            measure_rate(step, 2)
        for busy_count in (0, os.process_cpu_count() or 1):
            for adapts in (False, True):
                disabled = patch.object(triple_model, "adapt_spinning", lambda: None)
                with run_busy_processes(busy_count), nullcontext() if adapts else disabled:
                    rate = rates[busy_count, adapts] = measure_rate(step, options.seconds)
                slowdown = rates[0, False] / rate
                print(f"{name}, {busy_count} busy processes, {adapts=}: {slowdown:.2f} x the time")
                time.sleep(cpu_sharing._NO_SPIN_SECONDS * adapts)


if __name__ == "__main__":
    main()
