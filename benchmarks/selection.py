"""Compare texts chosen by `convert --select` with as many chosen at random, on CoNLL04.

    python benchmarks/selection.py CONLL04_DIRECTORY OUTPUT --encoder DIRECTORY --gpu 0 --seeds 0
    python benchmarks/selection.py CONLL04_DIRECTORY OUTPUT --report

For each seed, an initial model is trained on `--initial-size` random training texts. It selects
`--size` of the others, whose gold stands in for an annotator. A new model is trained on both sets,
and another on the initial set and `--size` random texts. With `--scores`, the selection uses that
output of `label` or `extract` for the training texts instead, and `--initial-size` can be 0.

Seeds share no file, so each can run in its own process. A repeated command resumes.
"""

import argparse
import random
import statistics
from pathlib import Path
from typing import Any

import srsly
from spacy.tokens import Doc

import spacy_jere
from spacy_jere.cli.console.tables import print_table
from spacy_jere.data.corpus.grouping import normalize_text
from spacy_jere.data.io.docbin import write_docbin
from spacy_jere.data.loading import read_corpus
from spacy_jere.files import write_json
from spacy_jere.pipeline.loading import create_blank_pipeline

ARMS = ("initial", "random", "selected")


def run_seed(arguments: argparse.Namespace, seed: int) -> None:
    """Train and score each arm, and write its result to `seed-N/ARM.json`."""
    directory = arguments.output / f"seed-{seed}"
    directory.mkdir(parents=True, exist_ok=True)
    train, dev, test = (arguments.data / f"conll04_{s}.json" for s in ("train", "dev", "test"))
    nlp = create_blank_pipeline("en")
    docs = list({normalize_text(doc): doc for doc in read_corpus(nlp, train)}.values())
    random.Random(seed).shuffle(docs)
    initial, pool = docs[: arguments.initial_size], docs[arguments.initial_size :]
    if len(pool) < arguments.size:
        raise SystemExit(f"--size is {arguments.size}, but the pool has {len(pool)} texts.")

    def run_arm(name: str, added: list[Doc]) -> Path:
        write_docbin(data := directory / f"{name}.spacy", initial + added)
        model = spacy_jere.train_model(
            data,
            directory / name,
            dev=dev,
            encoder=arguments.encoder,
            epochs=arguments.epochs,
            seed=seed,
            gpu=arguments.gpu,
        ).model_directory
        result = {
            "f1": spacy_jere.evaluate_model(model, test, gpu=arguments.gpu).total.f1,
            "added_texts": len(added),
            "added_triples": sum(len(doc._.triples) for doc in added),
            "added_tokens": sum(map(len, added)),
        }
        write_json(directory / f"{name}.json", result)
        print(f"seed {seed}, {name}: {result}", flush=True)
        return model

    initial_model = run_arm("initial", []) if initial else None
    srsly.write_jsonl(texts := directory / "pool.jsonl", ({"text": doc.text} for doc in pool))
    tasks = spacy_jere.convert_annotations(
        arguments.scores or texts,
        directory / "tasks.jsonl",
        to="prodigy",
        model=None if arguments.scores else initial_model,
        select=arguments.size,
        exclude=[directory / "initial.spacy"] if initial else [],
    ).output
    gold = {normalize_text(doc): doc for doc in pool}
    run_arm("selected", [gold[normalize_text(doc)] for doc in map(nlp, read_texts(tasks))])
    run_arm("random", pool[: arguments.size])


def read_texts(path: Path) -> list[str]:
    return [task["text"] for task in srsly.read_jsonl(path)]


def print_report(output: Path) -> None:
    """Print the mean of each arm and the paired differences, over the finished seeds."""
    seeds: list[dict[str, Any]] = [
        {path.stem: srsly.read_json(path) for path in last_path.parent.glob("*.json")}
        for last_path in sorted(output.glob("seed-*/random.json"))
    ]
    if not seeds:
        raise SystemExit(f"{output} has no finished seed.")
    rows = []
    for arm in ARMS:
        if results := [seed[arm] for seed in seeds if arm in seed]:
            scores = [100 * result["f1"] for result in results]
            costs = (
                f"{statistics.mean(result[key] for result in results):,.0f}"
                for key in ("added_texts", "added_triples", "added_tokens")
            )
            by_seed = ", ".join(f"{score:.1f}" for score in scores)
            rows.append((arm, f"{statistics.mean(scores):.1f}", by_seed, *costs))
    header = "Training texts", "Test F1", "By seed", "Added texts", "Triples", "Tokens"
    print_table(header, rows, aligns="lrlrrr")
    differences = [100 * (seed["selected"]["f1"] - seed["random"]["f1"]) for seed in seeds]
    by_seed = ", ".join(f"{difference:+.1f}" for difference in differences)
    print(f"Selected minus random: {statistics.mean(differences):+.1f} ({by_seed})")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="has conll04_train.json, _dev.json and _test.json")
    parser.add_argument("output", type=Path, help="receives a directory for each seed")
    parser.add_argument("--encoder", help="a name or a directory; by default that of `train`")
    parser.add_argument("--gpu", default="auto", help="auto, -1 for the CPU, or a GPU's index")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--initial-size", type=int, default=100)
    parser.add_argument("--epochs", type=int, help="by default that of `train`")
    parser.add_argument("--scores", type=Path, help="select by this output of `label` or `extract`")
    parser.add_argument("--report", action="store_true", help="only print the finished seeds")
    arguments = parser.parse_args()
    if not arguments.report:
        for seed in arguments.seeds:
            run_seed(arguments, seed)
    print_report(arguments.output)


if __name__ == "__main__":
    main()
