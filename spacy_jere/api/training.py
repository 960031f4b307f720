"""The Python functions of the `train` and `init` commands."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thinc.api import Config

from ..data.corpus.splits import choose_split, find_split_paths, read_split
from ..data.io.discovery import find_annotation_files
from ..data.readers.documents.entries import InputOptions
from ..data.readers.options import ReadOptions
from ..devices import CPU, activate_device
from ..errors import JereError, check_minimum
from ..files import append_signature, check_output, verify_signature, write_atomically
from ..inference.labeling.passages import PassageSource
from ..inference.labeling.teachers import TeacherOptions, create_teacher
from ..pipeline.extractor import find_extractors
from ..training.configs import (
    TrainingOptions,
    build_config,
    check_config_literal,
    describe_config,
    load_base_pipeline,
    write_config,
)
from ..training.data_preparation import prepare_data
from ..training.events import TrainingPlan
from ..training.runs import RunDirectory
from ..training.time_budget import apply_time_budget
from .distillation import DistillationCallback, distill_model, train_from_texts
from .runs import RunSettings, TrainingResult, run_training


@dataclass(frozen=True)
class ConfigResult:
    """The result of `init_config`.

    Attributes:
        path: The config file.
        config: Its content.
        plan: Its language, encoder, epochs and batch size.
        gpu: The index of the GPU that the defaults were chosen for, or -1 for the CPU.
    """

    path: Path
    config: Config
    plan: TrainingPlan
    gpu: int


def train_model(
    data: str | Path,
    output_directory: str | Path,
    *,
    dev: str | Path | None = None,
    negatives: str | Path | None = None,
    start_from: str | Path | None = None,
    retarget: bool = False,
    encoder: str | Path | None = None,
    epochs: int | None = None,
    time_budget: float | None = None,
    head: str | None = None,
    lang: str | None = None,
    seed: int = 0,
    gpu: str | int = "auto",
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    schema: str | Path | None = None,
    unlabeled: str | Path | None = None,
    teacher: str | Path | None = None,
    teacher_encoder: str | Path | None = None,
    limit: int | None = None,
    threshold: float | None = None,
    ner_model: str | Path | None = None,
    nli_model: str | Path | None = None,
    base_url: str | None = None,
    llm_model: str | None = None,
    llm_settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    on_event: DistillationCallback | None = None,
) -> TrainingResult:
    """Train a triple extractor on annotations or a teacher's labels, as `spacy-jere train` does.

    A second call with the same data and options resumes an interrupted run, and returns a finished
    one. A different finished run in `output_directory` stays in use until the new one is
    finished, and then moves to `<output_directory>.<number>`.

    Args:
        data: An annotated file, a DocBin, or a directory of them, which may hold splits. With
            `schema` or `teacher`, and without `unlabeled`, raw texts as for `label_texts`.
        output_directory: The directory for `model-best`, `config.cfg`, `corpus/` and `run.json`.
        dev: The validation data. By default, the validation split of `data`, or else 15% of its
            texts, at most 1,000.
        negatives: A text file of sentences without triples, one per line.
        start_from: A pipeline whose extractor to fine-tune, or to add an extractor to (`--from`).
            Its saved corpus is replayed, or else texts that it labels, so it keeps its relations.
        retarget: Whether to train on `data` alone, so that `start_from` forgets what it lacks.
        encoder: A Hugging Face name or directory. By default, the best one for `lang` that fits
            `time_budget`. A teacher's student has the small encoder on any device.
        epochs: The number of epochs. The default depends on the corpus size and the device.
        time_budget: The minutes of training on a CPU that the default encoder and epochs are
            fitted to. By default 60.
        head: "ergm" (the default) or "vrt".
        lang: The language code of the tokenizer. By default "en".
        seed: The random seed.
        gpu: "auto", -1 for the CPU, or a GPU's index.
        format: The format of `data`, and of `dev` if both are annotated. `None` detects it.
        columns: The name of a table's column by role, such as `{"subject": "Company"}`.
        schema: The YAML or JSON file of the relations that a teacher labels.
        unlabeled: Raw texts for a teacher to label, to train on in addition to the gold in `data`.
            Without `schema` and `teacher`, a base-size teacher is first trained on `data`.
        teacher: "local" (the default with `schema`), "llm", a table of facts, or a trained
            pipeline. Its labels are cached in `<output_directory>.labeling`.
        teacher_encoder: The encoder of the teacher that `unlabeled` trains.
        limit: The size of the random sample of passages to label. By default 2,000, or 20,000 if
            the teacher is a pipeline.
        threshold: The minimum score of a teacher's triple.
        ner_model: As for `label_texts`.
        nli_model: As for `label_texts`.
        base_url: As for `label_texts`.
        llm_model: As for `label_texts`.
        llm_settings: As for `label_texts`.
        concurrency: As for `label_texts`.
        text_field: The key or column of the raw texts.
        id_field: The key or column of the raw texts' ids.
        on_event: Called with each event of `spacy_jere.training.events` and
            `spacy_jere.api.distillation` as it occurs.

    Returns:
        The path and the validation scores of the best pipeline, and the diagnostics on the data.

    Raises:
        JereError: An option is invalid, or the data cannot be trained on.
        KeyboardInterrupt: The run was interrupted. During the training loop, the first SIGINT or
            SIGTERM completes the step and writes a checkpoint.
    """
    options = TrainingOptions(
        lang=lang,
        head=head,
        encoder=_to_config_string(encoder),
        epochs=epochs,
        time_budget=time_budget,
        seed=seed,
        start_from=_to_config_string(start_from),
    )
    if retarget and not start_from:
        raise JereError("--retarget applies to a base model. Pass --from, or omit --retarget.")
    teacher_options = TeacherOptions(
        teacher=teacher,
        schema=schema,
        threshold=threshold,
        ner_model=ner_model,
        nli_model=nli_model,
        base_url=base_url,
        llm_model=llm_model,
        llm_settings=llm_settings,
        concurrency=concurrency,
    )
    has_teacher = schema is not None or teacher is not None
    is_raw = has_teacher and unlabeled is None
    if not has_teacher:
        teacher_options.check_applicable(None)
    if not (has_teacher or unlabeled):
        text_options = {"--limit": limit, "--text-field": text_field, "--id-field": id_field}
        _check_unset(text_options, "raw texts. Pass --schema or --unlabeled")
    if has_teacher or not unlabeled:
        _check_unset({"--teacher-encoder": teacher_encoder}, "the teacher that --unlabeled trains")
    if is_raw:
        _check_unset({"--columns": columns}, "annotated data. Pass --text-field")
    if limit is not None:
        check_minimum("limit", limit, 1)
    on_event = on_event or (lambda _: None)
    device = activate_device(str(gpu))
    run = RunDirectory(Path(output_directory))
    check_config_literal(str(run.path))
    input_paths = [Path(path) for path in (data, dev, negatives, start_from, unlabeled) if path]
    run.check_available([*input_paths, *teacher_options.list_paths()])
    base_nlp = load_base_pipeline(options)
    if unlabeled and find_extractors(base_nlp):
        raise JereError(
            f"--unlabeled trains a new extractor, but {start_from} has one. Pass that pipeline as "
            "--teacher instead of --from."
        )
    settings = RunSettings(run.path, options, base_nlp, device, on_event)
    lang = str(base_nlp.lang)
    labeler = create_teacher(teacher_options, lang) if has_teacher else None
    dev_path, negatives_path = (Path(path) if path else None for path in (dev, negatives))
    input_options = InputOptions(format if is_raw else None, text_field, id_field)
    if labeler and is_raw:
        return train_from_texts(
            settings,
            labeler,
            PassageSource(Path(data), input_options, lang),
            limit=limit,
            dev=dev_path,
            negatives=negatives_path,
            retarget=retarget,
            on_event=on_event,
        )
    if format is None and Path(data).is_dir():
        _check_has_annotation_files(Path(data))
    texts = PassageSource(Path(unlabeled), input_options, lang) if unlabeled else None
    prepared = prepare_data(
        base_nlp,
        find_split_paths(Path(data), {"dev": dev_path}),
        segment=True,
        negatives_path=negatives_path,
        read_options=ReadOptions(format, columns),
        seed=seed,
        retarget=retarget,
        on_event=on_event,
    )
    if texts is None:
        return run_training(settings, prepared)
    return distill_model(
        settings,
        prepared,
        texts,
        teacher=labeler,
        teacher_encoder=_to_config_string(teacher_encoder),
        limit=limit,
        on_event=on_event,
    )


def init_config(
    output: str | Path,
    *,
    data: str | Path | None = None,
    start_from: str | Path | None = None,
    encoder: str | Path | None = None,
    epochs: int | None = None,
    time_budget: float | None = None,
    head: str | None = None,
    lang: str | None = None,
    seed: int = 0,
    gpu: str | int = "auto",
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    force: bool = False,
) -> ConfigResult:
    """Write the config that `train_model` would use, for `spacy train`.

    Args:
        output: The `.cfg` file to create.
        data: The training data, to fit the epochs and the batch size to.
        start_from: A pipeline whose extractor to fine-tune, or to add an extractor to (`--from`).
        encoder: A Hugging Face name or directory. By default, the best one for `lang` that fits
            `time_budget`.
        epochs: The number of epochs. By default it is fitted to `data`, or 15 without it.
        time_budget: The minutes of training on a CPU that the default encoder and epochs are
            fitted to. By default 60.
        head: "ergm" (the default) or "vrt".
        lang: The language code of the tokenizer. By default "en".
        seed: The random seed.
        gpu: "auto", -1 for the CPU, or a GPU's index.
        format: The format of `data`. By default it is detected.
        columns: The name of a table's column by role, such as `{"subject": "Company"}`.
        force: Replace an existing `output` that this function did not write.

    Returns:
        The config and its main settings.

    Raises:
        JereError: An option or `data` is invalid, or `output` is another file or was edited.
    """
    options = TrainingOptions(
        lang=lang,
        head=head,
        encoder=_to_config_string(encoder),
        epochs=epochs,
        time_budget=time_budget,
        seed=seed,
        start_from=_to_config_string(start_from),
    )
    device = activate_device(str(gpu))
    path = Path(output)
    sources = [Path(data)] if data and Path(data).is_file() else []
    check_output(
        path, ".cfg", sources=sources, is_own=_is_own_config, force=force, model=start_from
    )
    base_nlp = load_base_pipeline(options)
    read_options = ReadOptions(format, columns)
    docs = (
        read_split(base_nlp, choose_split(Path(data), "train"), read_options).docs if data else []
    )
    token_counts, on_gpu = [len(doc) for doc in docs], device.gpu != CPU
    options, _ = apply_time_budget(base_nlp, options, token_counts, on_gpu=on_gpu)
    config = build_config(base_nlp, options, token_counts, on_gpu=on_gpu)
    with write_atomically(path) as temporary_path:
        write_config(config, temporary_path)
        append_signature(temporary_path, "init")
    return ConfigResult(path, config, describe_config(config), device.gpu)


def _check_has_annotation_files(directory: Path) -> None:
    try:
        find_annotation_files(directory, None, Counter())
    except JereError as error:
        raise JereError(f"{error} To train on raw texts, pass --schema.") from error


def _check_unset(values_by_flag: Mapping[str, object], scope: str) -> None:
    for flag, value in values_by_flag.items():
        if value is not None:
            raise JereError(f"{flag} applies only to {scope}.")


def _is_own_config(path: Path) -> bool:
    return bool(verify_signature(path, "init"))


def _to_config_string(name_or_path: str | Path | None) -> str | None:
    return name_or_path.as_posix() if isinstance(name_or_path, Path) else name_or_path
