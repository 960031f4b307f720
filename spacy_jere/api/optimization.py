"""The function behind `spacy-jere optimize`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import logger

from ..data.corpus.splits import choose_split, read_split
from ..data.readers.documents.entries import InputOptions
from ..data.readers.options import ReadOptions
from ..data.report import ConversionReport
from ..devices import CPU, activate_device
from ..errors import JereError
from ..evaluation.evaluate import compare_predictions
from ..extras import import_extra
from ..files import check_directory_output, write_atomically
from ..inference.labeling.passages import PassageSource
from ..inference.labeling.sampling import draw_sample
from ..inference.optimize import (
    check_quantizable,
    is_optimized,
    is_pipeline_directory,
    quantize_encoders,
)
from ..pipeline.extractor import find_extractors
from ..pipeline.loading import find_pipeline, load_pipeline
from ..pipeline.scorer import score_comparisons
from ..training.layer_distillation import distill_layers

_TIMED_TEXT_COUNT = 300
_MAX_UNLABELED_TEXTS = 20_000


@dataclass(frozen=True)
class PipelineMeasurement:
    """The accuracy and speed of one pipeline on annotated data.

    Attributes:
        precision: Triple precision, in [0, 1].
        recall: Triple recall, in [0, 1].
        f1: Triple F1, in [0, 1].
        texts_per_second: The throughput of `nlp.pipe` on the first 300 texts, after a warm-up.
    """

    precision: float
    recall: float
    f1: float
    texts_per_second: float


@dataclass(frozen=True)
class OptimizationResult:
    """The result of `optimize_model`. Without `dev`, there are no measurements and no report.

    Attributes:
        output: The directory of the optimized pipeline, for `spacy.load`.
        before: The measurement of the original pipeline.
        after: The measurement of the optimized pipeline.
        dev_report: What was kept and skipped when `dev` was read.
        distilled_text_count: The number of passages of `unlabeled` that the encoder was distilled
            on, at most 20,000.
    """

    output: Path
    before: PipelineMeasurement | None = None
    after: PipelineMeasurement | None = None
    dev_report: ConversionReport | None = None
    distilled_text_count: int | None = None


def optimize_model(
    model: str | Path,
    output: str | Path,
    *,
    unlabeled: str | Path | None = None,
    layers: int | None = None,
    steps: int | None = None,
    gpu: str | int = "auto",
    dev: str | Path | None = None,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    force: bool = False,
) -> OptimizationResult:
    """Write a copy of a pipeline whose encoder runs as int8 in ONNX Runtime, for CPUs.

    It needs the `onnx` extra. The copy cannot be trained.

    Args:
        model: A trained pipeline's directory or package name.
        output: A new or empty directory, or an earlier output.
        unlabeled: Raw texts like those that the model will read, in a format of `extract`. With
            them, the encoder is first distilled into fewer layers.
        layers: The number of layers of the distilled encoder. By default half of them remain.
        steps: The number of distillation steps. The default is 2,000.
        gpu: The device of the distillation: "auto", -1 for the CPU, or a GPU's index.
        dev: Annotated data on which to measure both pipelines. Of a directory of splits, the dev
            split is used, or else the test split.
        format: The format of `dev`. `None` detects it.
        columns: The name of a table's column by role, such as `{"subject": "Company"}`.
        force: Replace an `output` that is a pipeline, but not an optimized one.

    Returns:
        The output path and, with `dev`, both measurements.

    Raises:
        JereError: If `output` has other files, the encoder is not supported, or `dev` is invalid.
    """
    if not unlabeled and (layers is not None or steps is not None):
        raise JereError("--layers and --steps apply to distillation. Pass --unlabeled TEXTS.")
    output = Path(output)
    input_files = [Path(path) for path in (dev, unlabeled) if path and Path(path).is_file()]
    check_directory_output(
        output,
        sources=[Path(find_pipeline(model)), *input_files],
        is_same_kind=is_pipeline_directory,
        is_own=is_optimized,
        force=force,
    )
    for module in ("onnx", "onnxruntime"):
        import_extra(module, "onnx")
    if unlabeled:
        activate_device(gpu)
    nlp = load_pipeline(model)
    check_quantizable(nlp)
    options = ReadOptions(format, columns)
    gold = read_split(nlp, choose_split(Path(dev), "dev", "test"), options) if dev else None
    text_count = None
    if unlabeled:
        docs = _read_unlabeled(nlp, Path(unlabeled), gold.docs if gold else [])
        pairs = zip(find_extractors(load_pipeline(model)), find_extractors(nlp), strict=True)
        for teacher, student in pairs:
            distill_layers(teacher, student, docs, layer_count=layers, step_count=steps)
        text_count = len(docs)
        activate_device(CPU)
    quantize_encoders(nlp)
    with write_atomically(output) as temporary_path:
        nlp.to_disk(temporary_path)
    if gold is None:
        return OptimizationResult(output, distilled_text_count=text_count)
    before, after = (_measure_pipeline(path, gold.docs) for path in (model, output))
    return OptimizationResult(output, before, after, gold.report, text_count)


def _read_unlabeled(nlp: Language, path: Path, dev_docs: Sequence[Doc]) -> list[Doc]:
    """Return a sample of the passages at `path`, without those that overlap `dev_docs`."""
    source = PassageSource(path, InputOptions(), str(nlp.lang))
    sample = draw_sample(source, _MAX_UNLABELED_TEXTS, 0, (doc.text for doc in dev_docs))
    if sample.rejects:
        logger.warning(
            "%d records cannot be read and are skipped. The first: %s",
            len(sample.rejects),
            sample.rejects[0].to_error(),
        )
    return [nlp.make_doc(passage.text) for passage in sample.passages]


def _measure_pipeline(model: str | Path, gold_docs: Sequence[Doc]) -> PipelineMeasurement:
    nlp = load_pipeline(model)
    scores = score_comparisons(list(compare_predictions(nlp, gold_docs)))  # also the warm-up
    texts = [doc.text for doc in gold_docs[:_TIMED_TEXT_COUNT]]
    start_time = perf_counter()
    texts_per_second = len(list(nlp.pipe(texts))) / (perf_counter() - start_time)
    return PipelineMeasurement(
        scores["triples_p"], scores["triples_r"], scores["triples_f"], texts_per_second
    )
