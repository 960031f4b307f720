"""The function behind `spacy-jere evaluate`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import create_vocab
from thinc.api import ConfigValidationError

from ..data.corpus.splits import CorpusSplit, choose_split, read_split
from ..data.io.docbin import read_docbin
from ..data.readers.options import ReadOptions
from ..data.report import ConversionReport
from ..devices import activate_device
from ..doc.gold import has_gold
from ..doc.teacher import warn_of_agreement
from ..errors import JereError, check_fraction
from ..evaluation.error_files import ERROR_SUFFIXES, is_error_file, write_errors
from ..evaluation.evaluate import evaluate_pipeline, list_seen_texts, override_threshold
from ..evaluation.plot import PLOT_SUFFIXES, is_sweep_plot, plot_sweep
from ..evaluation.results import EvaluationResult
from ..evaluation.score_files import is_score_file
from ..files import check_output, write_json
from ..inference.devices import select_inference_gpu
from ..pipeline.extractor import find_extractors
from ..pipeline.loading import load_pipeline
from ..training.runs import find_saved_split


def evaluate_model(
    model: str | Path | Language,
    data: str | Path | Sequence[Doc],
    *,
    train: str | Path | Sequence[Doc] | None = None,
    output: str | Path | None = None,
    errors: str | Path | None = None,
    plot: str | Path | None = None,
    threshold: float | None = None,
    settings: Mapping[str, Any] | None = None,
    gpu: str | int = "auto",
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    force: bool = False,
) -> EvaluationResult:
    """Score a pipeline's predictions against gold triples.

    Args:
        model: A trained pipeline's directory or package name, or a loaded pipeline. A loaded
            pipeline runs on its current device and is not modified.
        data: The gold, as Docs or as the path of annotations. Of a directory with splits, the
            test split is used, or else the validation split.
        train: The training data, for the recall on seen and unseen triples and for
            `seen_texts`. By default, `seen_texts` uses the corpus in the model's run directory.
        output: A `.json` file to write the result's `to_dict()` to.
        errors: A `.txt`, `.csv`, `.tsv`, `.jsonl` or `.json` file to write the errors to.
        plot: A `.png`, `.svg` or `.pdf` file to plot the threshold sweep in.
        threshold: The minimum score of a predicted triple, instead of the model's threshold.
        settings: Overrides of the extractor's config (`--set`), such as `{"window": 128}`.
        gpu: "auto", -1 for the CPU, or a GPU's index.
        format: The format of `data`, instead of the detected one.
        columns: The name of a table's column by role, such as `{"subject": "Company"}`.
        force: Replace an existing `output`, `errors` or `plot` that this function did not write.

    Returns:
        The total scores, the analyses and the errors.

    Raises:
        JereError: An argument is invalid, the model cannot be loaded, the data is malformed or
            unannotated, or `settings` or `gpu` is passed with a loaded pipeline.
    """
    used_paths = [Path(source) for source in (data, train) if isinstance(source, str | Path)]
    for path, suffixes, is_own in (
        (output, (".json",), is_score_file),
        (errors, ERROR_SUFFIXES, is_error_file),
        (plot, PLOT_SUFFIXES, is_sweep_plot),
    ):
        if path:
            check_output(
                Path(path), *suffixes, sources=used_paths, is_own=is_own, force=force, model=model
            )
            used_paths.append(Path(path))
    if threshold is not None:
        check_fraction("threshold", threshold)
    nlp = _resolve_pipeline(model, dict(settings or {}), str(gpu))
    gold = _resolve_split(nlp, data, "data", ["test", "dev"], ReadOptions(format, columns))
    warn_of_agreement(gold.docs)
    train_options = ReadOptions(columns=columns)
    training = (
        None if train is None else _resolve_split(nlp, train, "train", ["train"], train_options)
    )
    extractors = find_extractors(nlp)
    with nullcontext() if threshold is None else override_threshold(extractors, threshold):
        result = evaluate_pipeline(nlp, gold.docs, training.docs if training else None)
    if training is None and (corpus_path := find_saved_split(nlp, "train")):
        # A separate vocabulary keeps the training data's words out of the pipeline.
        training_docs = read_docbin(corpus_path, create_vocab(nlp.lang, nlp.Defaults))
        result = replace(result, seen_texts=list_seen_texts(gold.docs, training_docs))
    result = replace(
        result,
        unannotated_text_count=gold.report.texts + gold.report.unannotated - len(gold.docs),
        source=gold.source or None,
        reports={s.source: s.report for s in (gold, training) if s and s.source},
    )
    if errors:
        write_errors(result.errors, Path(errors))
    if output:
        write_json(Path(output), result.to_dict())
    if plot:
        plot_sweep(result, Path(plot))
    return result


def _resolve_pipeline(model: str | Path | Language, settings: dict[str, Any], gpu: str) -> Language:
    if not isinstance(model, Language):
        activate_device(select_inference_gpu(model, gpu))
        return _load_with_settings(model, settings)
    if settings or gpu != "auto":
        raise JereError(
            "settings and gpu apply when a pipeline is loaded, but model is already a Language. "
            "Pass its path instead."
        )
    if not find_extractors(model):
        raise JereError(f"model has no triple_extractor. Its components are {model.pipe_names}.")
    return model


def _load_with_settings(model: str | Path, settings: dict[str, Any]) -> Language:
    try:
        return load_pipeline(model, settings=settings)
    except ConfigValidationError as error:  # its message contains the whole config
        if not (settings and error.errors):
            raise
        causes = "; ".join(f"{item['loc'][-1]}: {item['msg']}" for item in error.errors)
        raise JereError(
            f"Cannot apply --set {', '.join(settings)} ({causes}). The settings are the keys of "
            "[components.triple_extractor] in the model's config.cfg."
        ) from error


def _resolve_split(
    nlp: Language,
    data: str | Path | Sequence[Doc],
    parameter_name: str,
    split_names: Sequence[str],
    options: ReadOptions,
) -> CorpusSplit:
    if isinstance(data, str | Path):
        return read_split(nlp, choose_split(Path(data), *split_names), options)
    docs = list(data)
    if invalid_types := {type(doc).__name__ for doc in docs if not isinstance(doc, Doc)}:
        raise JereError(
            f"{parameter_name} must be a path or a sequence of Docs, but it contains a "
            f"{min(invalid_types)}."
        )
    if not (annotated := list(filter(has_gold, docs))):
        raise JereError(f"{parameter_name} has no annotated Doc. Set doc._.triples to the gold.")
    report = ConversionReport(texts=len(annotated), unannotated=len(docs) - len(annotated))
    return CorpusSplit("", annotated, report)
