"""Label a training split's text, train a student on the labels, and score both on the test split.

    python benchmarks/labeling.py TRAIN TEST SCHEMA OUTPUT_DIRECTORY [--teacher facts.csv] [--gpu 0]

The annotations of TRAIN are not used. Labeling and training resume, so their times hold only for
a new OUTPUT_DIRECTORY. Times are CPU times, which other jobs on the machine hardly change.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from time import process_time

import spacy
from timing import describe_hardware

from spacy_jere import evaluate_model, label_texts, train_model
from spacy_jere.data.loading import read_corpus
from spacy_jere.devices import activate_device
from spacy_jere.evaluation.results import Scores
from spacy_jere.inference.labeling.base import TextLabels
from spacy_jere.inference.labeling.scoring import score_teacher
from spacy_jere.inference.labeling.teachers import TeacherOptions, create_teacher
from spacy_jere.pipeline.loading import load_pipeline
from spacy_jere.training.defaults import choose_encoder

_WARMUP_TEXTS = ["Ada Byron works for Acme in London, England."]


@contextmanager
def record_cpu_time(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started = process_time()
    yield
    seconds[stage] = process_time() - started
    print(f"{stage}: {seconds[stage]:,.1f} s of CPU time", flush=True)


def format_scores(scores: Scores) -> str:
    return f"P {scores.precision:.1%}, R {scores.recall:.1%}, F1 {scores.f1:.1%}"


def train_student(arguments: argparse.Namespace, seconds: dict[str, float]) -> Path:
    """Run `label` and `train`, and return the student's directory."""
    directory = arguments.output_directory
    directory.mkdir(parents=True, exist_ok=True)
    texts_path, labels_path = directory / "texts.jsonl", directory / "labels.jsonl"
    texts = [doc.text for doc in read_corpus(spacy.blank("en"), arguments.train)]
    texts_path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    teacher_options = {"schema": arguments.schema, "teacher": arguments.teacher}
    with record_cpu_time(seconds, "labeling"):
        labeling = label_texts(texts_path, labels_path, gpu=arguments.gpu, **teacher_options)
    print(f"{labeling.text_count} texts, {labeling.resumed_text_count} resumed, {labeling.counts}")
    with record_cpu_time(seconds, "training"):
        encoder = choose_encoder("en", on_gpu=False)  # as in `train --schema`
        result = train_model(labels_path, directory / "student", encoder=encoder, gpu=arguments.gpu)
    return result.model_directory


def compare_models(arguments: argparse.Namespace, student: Path, seconds: dict[str, float]) -> None:
    """Print both models' scores on the test split, and the ratio of their speeds on it."""
    nlp = load_pipeline(student)
    gold = read_corpus(nlp, arguments.test)
    print("student:", format_scores(evaluate_model(nlp, gold).total), flush=True)
    with record_cpu_time(seconds, "student inference"):
        list(nlp.pipe(doc.text for doc in gold))
    options = TeacherOptions(teacher=arguments.teacher, schema=arguments.schema)
    teacher = create_teacher(options, "en")
    teacher.label_texts(_WARMUP_TEXTS)  # loads the models

    def label_in_chunks(texts: Sequence[str]) -> list[TextLabels]:
        with record_cpu_time(seconds, "teacher inference"):
            chunks = batched(texts, teacher.chunk_size)
            return [labels for chunk in chunks for labels in teacher.label_texts(chunk)]

    print("teacher:", format_scores(score_teacher(label_in_chunks, nlp, gold)))
    print(f"speed ratio: {seconds['teacher inference'] / seconds['student inference']:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "schema", "output_directory"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--teacher", help="A table of facts. By default the local teacher.")
    parser.add_argument("--gpu", default="-1")
    arguments = parser.parse_args()
    print(describe_hardware(activate_device(arguments.gpu)))
    seconds: dict[str, float] = {}
    compare_models(arguments, train_student(arguments, seconds), seconds)


if __name__ == "__main__":
    main()
