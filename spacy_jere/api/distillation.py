"""Training a small model on a teacher's labels, alone or together with gold."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, chain
from pathlib import Path

from spacy.tokens import Doc
from spacy.util import logger

from ..data.corpus.splits import read_split
from ..doc.teacher import list_teachers
from ..errors import JereError
from ..evaluation.results import Scores
from ..files import check_outside_sources, lock_output, report_write_errors, write_atomically
from ..inference.checkpoint import get_rejects_path
from ..inference.labeling.base import Teacher, TextLabels
from ..inference.labeling.cache import LabelCache, open_label_cache
from ..inference.labeling.passages import PassageSource
from ..inference.labeling.pipeline_teacher import PipelineTeacher
from ..inference.labeling.records import count_labels, encode_records
from ..inference.labeling.sampling import Sample, draw_sample
from ..inference.labeling.scoring import score_teacher
from ..inference.worker import encode_rejects
from ..pipeline.extractor import find_extractors
from ..progress import track_progress
from ..training.data_preparation import PreparedData, prepare_data
from ..training.defaults import choose_encoder
from ..training.events import TrainingEvent
from ..training.runs import RunDirectory
from .labeling import LabelingResult, report_usage_on_error
from .runs import RunSettings, TrainingResult, run_training

LABELS_FILE = "labels.jsonl"
_CACHE_FILE, _TEACHER_DIRECTORY = "labels.cache", "teacher"


@dataclass(frozen=True)
class TeacherTrainingStarted:
    """The events up to `TeacherTrained` are those of the teacher's run in `directory`."""

    directory: Path


@dataclass(frozen=True)
class TeacherTrained:
    """The teacher's run is finished."""

    result: TrainingResult


@dataclass(frozen=True)
class LabelingStarted:
    """`teacher` starts to label a sample of `text_count` of the `available_count` passages."""

    teacher: str
    text_count: int
    available_count: int


@dataclass(frozen=True)
class LabelingFinished:
    """The sample is labeled. The student's run follows."""

    result: LabelingResult


type DistillationEvent = (
    TrainingEvent | TeacherTrainingStarted | TeacherTrained | LabelingStarted | LabelingFinished
)
type DistillationCallback = Callable[[DistillationEvent], None]


def train_from_texts(
    settings: RunSettings,
    teacher: Teacher,
    texts: PassageSource,
    *,
    limit: int | None,
    dev: Path | None,
    negatives: Path | None,
    retarget: bool,
    on_event: DistillationCallback,
) -> TrainingResult:
    """Train on the labels of `teacher` for a sample of `texts`.

    Args:
        settings: The student's run.
        teacher: Labels the sample, and the texts of `dev`.
        texts: The raw texts.
        limit: The maximum size of the sample. `None` selects the teacher's default.
        dev: Gold validation data. Without it, a part of the labeled sample is held out.
        negatives: A file of texts without triples.
        retarget: Whether a base model is trained on the labels alone, without replay.
        on_event: Called with the events of the labeling.
    """
    gold_dev = read_split(settings.base_nlp, [dev]).docs if dev else []
    with _open_workspace(settings, texts) as workspace:
        labeling, teacher_scores = _run_teacher(
            settings, workspace, teacher, texts, limit, gold_dev, gold_dev, on_event
        )
        prepared = prepare_data(
            settings.base_nlp,
            {"train": [labeling.output], **({"dev": [dev]} if dev else {})},
            segment=True,
            negatives_path=negatives,
            seed=settings.options.seed,
            retarget=retarget,
            on_event=settings.on_event,
        )
        return _train_student(settings, prepared, labeling, teacher_scores)


def distill_model(
    settings: RunSettings,
    gold: PreparedData,
    texts: PassageSource,
    *,
    teacher: Teacher | None = None,
    teacher_encoder: str | None = None,
    limit: int | None = None,
    on_event: DistillationCallback = lambda _: None,
) -> TrainingResult:
    """Train on `gold` and on a teacher's labels for a sample of `texts`. Only gold validates.

    The teacher's run and labels are cached in `<settings.directory>.labeling`, so the same call
    resumes at any stage.

    Args:
        settings: The student's run. By default the student has the CPU's small encoder.
        gold: The annotated splits. `texts` that overlap them are not labeled.
        texts: The raw texts.
        teacher: The teacher. `None` trains one on `gold`.
        teacher_encoder: The encoder of a teacher that is trained. By default it is base-size.
        limit: The maximum size of the sample. `None` selects the teacher's default.
        on_event: Called with the events of the teacher and the labeling.
    """
    train_docs, dev_docs = gold.splits["train"], gold.splits["dev"]
    with _open_workspace(settings, texts) as workspace:
        teacher = teacher or _train_teacher(settings, workspace, gold, teacher_encoder, on_event)
        gold_docs = [*train_docs, *dev_docs, *gold.test_docs]
        labeling, teacher_scores = _run_teacher(
            settings, workspace, teacher, texts, limit, gold_docs, dev_docs, on_event
        )
        labeled = read_split(settings.base_nlp, [labeling.output])
        gold_relations = gold.reports["train"].relations if "train" in gold.reports else set()
        if missing := sorted(gold_relations - labeled.report.relations):
            logger.warning(
                "The teacher labeled no triple of %s, so its texts are negatives for them. Check "
                "that it has the gold's relation names, and that the texts state them.",
                ", ".join(missing),
            )
        prepared = replace(
            gold,
            splits={"train": train_docs + labeled.docs, "dev": dev_docs},
            reports=gold.reports | {"unlabeled": labeled.report},
        )
        return _train_student(settings, prepared, labeling, teacher_scores)


@contextmanager
def _open_workspace(settings: RunSettings, texts: PassageSource) -> Iterator[Path]:
    """Lock the directory of the teacher's files. It is a sibling, since runs are archived."""
    path = settings.directory.with_name(f"{settings.directory.name}.labeling")
    check_outside_sources(path, [texts.source])
    if texts.source.resolve().is_relative_to(path.resolve()):
        raise JereError(f"{texts.source} is in {path}, which `train` writes. Copy it elsewhere.")
    cache_path = path / _CACHE_FILE
    if path.is_file() or (path.exists() and any(path.iterdir()) and not cache_path.exists()):
        raise JereError(
            f"{path} is needed for the teacher's labels, but has other content. Move it, or "
            "choose another output_directory."
        )
    with lock_output(path):
        with report_write_errors(path):
            path.mkdir(mode=0o700, exist_ok=True)
            cache_path.touch(mode=0o600)
        yield path


def _train_teacher(
    settings: RunSettings,
    workspace: Path,
    gold: PreparedData,
    encoder: str | None,
    on_event: DistillationCallback,
) -> Teacher:
    encoder = encoder or choose_encoder(str(settings.base_nlp.lang), on_gpu=True)
    options = replace(settings.options, encoder=encoder, epochs=None)
    directory = workspace / _TEACHER_DIRECTORY
    on_event(TeacherTrainingStarted(directory))
    result = run_training(replace(settings, directory=directory, options=options), gold)
    on_event(TeacherTrained(result))
    return PipelineTeacher(result.model_directory, None)


def _run_teacher(
    settings: RunSettings,
    workspace: Path,
    teacher: Teacher,
    texts: PassageSource,
    limit: int | None,
    excluded_docs: Sequence[Doc],
    dev_docs: Sequence[Doc],
    on_event: DistillationCallback,
) -> tuple[LabelingResult, Scores | None]:
    """Write the labels of a sample of `texts`, and score `teacher` on `dev_docs` if it is gold."""
    limit = limit or teacher.default_limit
    sample = draw_sample(texts, limit, settings.options.seed, (doc.text for doc in excluded_docs))
    on_event(LabelingStarted(teacher.name, len(sample.passages), sample.available_count))
    scores = None
    with (
        open_label_cache(workspace / _CACHE_FILE, teacher) as cache,
        report_usage_on_error(teacher),
    ):
        all_labels = _label_in_chunks(cache, [passage.text for passage in sample.passages])
        resumed_count = cache.hit_count
        if dev_docs and not list_teachers(dev_docs):
            scores = score_teacher(partial(_label_in_chunks, cache), settings.base_nlp, dev_docs)
    teacher.unload_models()
    output = workspace / LABELS_FILE
    _write_labels(output, sample, all_labels, teacher.name)
    counts = sum(map(count_labels, all_labels), Counter(sample.counts))
    result = LabelingResult(
        output=output,
        teacher=teacher.name,
        text_count=counts.pop("documents"),
        triple_count=counts.pop("triples", 0),
        reject_count=len(sample.rejects),
        resumed_text_count=resumed_count,
        counts=dict(counts),
        usage=teacher.get_usage(),
        has_reached_limit=sample.has_reached_limit,
        reject_files=(get_rejects_path(output),) if sample.rejects else (),
        skipped_files=dict(texts.skipped),
    )
    on_event(LabelingFinished(result))
    if not result.triple_count:
        raise JereError(
            f"The teacher found no triple in {result.text_count:,} texts. Read {output}, and check "
            "that the texts state the relations and that the schema describes them."
        )
    return result, scores


def _label_in_chunks(cache: LabelCache, texts: Sequence[str]) -> list[TextLabels]:
    chunks = map(cache.label_texts, batched(texts, cache.teacher.chunk_size))
    return list(track_progress(chain.from_iterable(chunks), total=len(texts), unit=" texts"))


def _write_labels(
    output: Path, sample: Sample, all_labels: Sequence[TextLabels], teacher_name: str
) -> None:
    with write_atomically(output) as temporary_path:
        temporary_path.write_bytes(encode_records(sample.passages, all_labels, teacher_name))
    get_rejects_path(output).unlink(missing_ok=True)
    if sample.rejects:
        with write_atomically(get_rejects_path(output)) as temporary_path:
            temporary_path.write_bytes(encode_rejects(sample.rejects))


def _train_student(
    settings: RunSettings,
    prepared: PreparedData,
    labeling: LabelingResult,
    teacher_scores: Scores | None,
) -> TrainingResult:
    options = settings.options
    if not (options.encoder or find_extractors(settings.base_nlp)):
        encoder = choose_encoder(str(settings.base_nlp.lang), on_gpu=False)
        settings = replace(settings, options=replace(options, encoder=encoder))
    result = run_training(settings, prepared)
    labels_path = settings.directory / LABELS_FILE
    if not labels_path.exists():  # the user may have corrected a finished run's copy
        corpus_path = RunDirectory(settings.directory).get_split_path("train")
        with write_atomically(labels_path, sidecar_of=corpus_path) as temporary_path:
            shutil.copyfile(labeling.output, temporary_path)
    labeling = replace(labeling, output=labels_path)
    return replace(result, labeling=labeling, teacher_scores=teacher_scores)
