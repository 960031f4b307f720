"""Test and time the GPU path from local files, and write the results as JSON.

    python benchmarks/gpu.py assets/webnlg assets/nyt/test_triples.json --encoder DIRECTORY

Run it from the project directory, alone on the card. With `--gpu -1` it rehearses on a CPU.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import srsly
from baselines import BareEncoder
from fixtures import make_call_workload, make_pipe_workload, read_texts, split_rounds
from timing import InterleavedTimings, describe_hardware

from spacy_jere import extract_corpus
from spacy_jere.devices import activate_device, get_autocast_dtype
from spacy_jere.files import write_json
from spacy_jere.pipeline.loading import load_pipeline

RUN_NAME = "gpu-benchmark"
RUN_DIRECTORY = Path("training", RUN_NAME)
ROUND_COUNT = 3


def run_module(*arguments: object) -> float:
    """Run `python -m` with `arguments`, and return its duration in seconds."""
    started = perf_counter()
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True)
    return perf_counter() - started


def measure_training(options: argparse.Namespace) -> dict[str, Any]:
    """Train and evaluate through `spacy project`, then time an epoch of the bare encoder."""
    variables = {"dataset": RUN_NAME, "name": RUN_NAME, "source": options.source}
    variables |= {key: getattr(options, key) for key in ("config", "encoder", "epochs", "gpu")}
    flags = [part for key, value in variables.items() for part in (f"--vars.{key}", value)]
    shutil.rmtree(RUN_DIRECTORY, ignore_errors=True)  # a finished run would not be repeated
    for command in ("train", "evaluate"):
        run_module("spacy", "project", "run", command, ".", *flags)
    result = json.loads((RUN_DIRECTORY / "run.json").read_bytes())["result"]
    metrics = json.loads(Path("metrics", f"{RUN_NAME}.json").read_bytes())

    bare = BareEncoder(options.encoder)
    batch_size = load_pipeline(RUN_DIRECTORY).config["training"]["batcher"]["size"]
    train_bare = partial(
        bare.train, batch_size=batch_size, dtype=get_autocast_dtype(bare.device, is_train=True)
    )
    texts = read_texts(RUN_DIRECTORY / "corpus" / "train.spacy")
    train_bare(texts[: 2 * batch_size])
    bare_rate = InterleavedTimings({"bare": train_bare}, [texts]).get_rate("bare")
    return {
        "batch_size": batch_size,
        "epoch_seconds": result["seconds"] / options.epochs,  # with validation and checkpoints
        "bare_epoch_seconds": len(texts) / bare_rate,
        "test_f": metrics["triples_f"],
    }


def measure_prediction(options: argparse.Namespace) -> dict[str, float]:
    """Return the texts per second of `nlp.pipe`, `nlp()` and the bare half-precision encoder."""
    nlp, bare = load_pipeline(RUN_DIRECTORY), BareEncoder(options.encoder)
    bare.transformer.to(get_autocast_dtype(bare.device, is_train=False))
    sample, rounds = split_rounds(read_texts(options.texts), options.text_count, ROUND_COUNT)
    workloads = {"pipe": make_pipe_workload(nlp), "bare": bare.select_sorted_workload(sample)}
    for workload in workloads.values():
        workload(sample)
    timings = InterleavedTimings(workloads, rounds)
    calls = InterleavedTimings({"call": make_call_workload(nlp)}, [part[:50] for part in rounds])
    return {name: timings.get_rate(name) for name in workloads} | {"call": calls.get_rate("call")}


def measure_extraction(options: argparse.Namespace) -> float:
    """Return the texts per second of `extract` on 20 rounds' texts, with the model's loading."""
    texts = islice(cycle(read_texts(options.texts)), 20 * options.text_count)
    with TemporaryDirectory() as directory:
        source, output = Path(directory, "texts.jsonl"), Path(directory, "triples.jsonl")
        srsly.write_jsonl(source, ({"text": text} for text in texts))
        started = perf_counter()
        result = extract_corpus(RUN_DIRECTORY, source, output, gpu=options.gpu)
        return result.document_count / (perf_counter() - started)


def iter_results(options: argparse.Namespace) -> Iterator[tuple[str, Any]]:
    yield "hardware", describe_hardware(activate_device(options.gpu))
    yield "test_seconds", run_module("pytest", "-q", "tests/test_devices.py")
    yield "training", measure_training(options)
    yield "prediction", measure_prediction(options)
    yield "extraction", measure_extraction(options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a directory of train, dev and test files")
    parser.add_argument("texts", type=Path, help="annotated sentences to time prediction on")
    parser.add_argument("--encoder", default="bert-base-cased")
    parser.add_argument("--config", default="ergm+gpu_batches")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--texts", dest="text_count", type=int, default=1000, help="per round")
    parser.add_argument("--gpu", default="0")
    parser.add_argument("--output", type=Path, default=Path("metrics", "gpu.json"))
    options = parser.parse_args()
    results = {}
    for name, result in iter_results(options):
        results[name] = result
        write_json(options.output, results)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
