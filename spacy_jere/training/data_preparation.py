"""Reading, checking, splitting and segmenting the data of a training run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import logger

from ..data.corpus.checks import Diagnostic, check_corpus
from ..data.corpus.grouping import normalize_text
from ..data.corpus.leakage import find_seen_docs
from ..data.corpus.segmentation import segment_docs
from ..data.corpus.splits import CorpusSplit, read_negatives, read_split
from ..data.corpus.splitting import split_corpus
from ..data.io.docbin import read_docbin
from ..data.readers.options import DEFAULT_READ_OPTIONS, ReadOptions
from ..data.report import ConversionReport
from ..doc.entities import get_entity_types, get_gold_entities
from ..doc.partial import UnknownTriple, get_unknown_triples
from ..doc.replay import remove_roles
from ..doc.teacher import get_teacher
from ..errors import JereError
from ..pipeline.extractor import find_extractors
from .events import (
    CorpusChecked,
    EventCallback,
    NegativesLoaded,
    RelationsAdded,
    SplitLoaded,
    ValidationHeldOut,
    ignore_event,
)
from .replay.corpus import ReplayCorpus, build_replay_corpus
from .runs import find_saved_split

_DEV_FRACTION = 0.15
_MAX_DEV_TEXTS = 1000


@dataclass(frozen=True)
class PreparedData:
    """The result of `prepare_data`.

    Attributes:
        splits: The "train" and "dev" Docs, in source order. Negative examples come last.
        reports: The conversion report of each split that was read.
        diagnostics: The problems that the corpus checks found.
        replay: The data that keeps the base model's relations. It is not part of `splits`.
        test_docs: The test split, if the data has one. No text of it may be trained on.
    """

    splits: dict[str, list[Doc]]
    reports: dict[str, ConversionReport]
    diagnostics: list[Diagnostic]
    replay: ReplayCorpus | None
    test_docs: Sequence[Doc] = ()


def prepare_data(
    nlp: Language,
    split_paths: Mapping[str, Sequence[Path]],
    *,
    segment: bool,
    negatives_path: Path | None = None,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
    seed: int = 0,
    retarget: bool = False,
    on_event: EventCallback = ignore_event,
) -> PreparedData:
    """Read each source once, check the corpus, and build the training and validation splits.

    Args:
        nlp: The base pipeline, whose tokenizer is used. If it has an extractor, the texts that
            it was trained on are not held out.
        split_paths: The sources of "train" and, optionally, "dev" and "test". Without "dev", a
            validation split is held out. "test" is only checked for overlap.
        segment: Whether to cut long training texts into passages.
        negatives_path: Texts without triples, to append to the training split.
        read_options: The format and the table columns of the sources.
        seed: The random seed of the held-out split.
        retarget: Whether to omit the replay, so that only the new data is trained on.
        on_event: Called with each event.

    Returns:
        The splits, with their reports and diagnostics.

    Raises:
        JereError: A source is invalid, or a diagnostic is fatal.
    """
    corpus = {name: read_split(nlp, paths, read_options) for name, paths in split_paths.items()}
    for name, split in corpus.items():
        on_event(SplitLoaded(name, split.source, split.report))
    splits = {name: split.docs for name, split in corpus.items()}
    negatives = _read_new_negatives(nlp, negatives_path, splits, on_event) if negatives_path else []

    train_split = CorpusSplit(
        corpus["train"].source, splits["train"] + negatives, corpus["train"].report
    )
    diagnostics = check_corpus(nlp, corpus | {"train": train_split})
    on_event(CorpusChecked(diagnostics))
    if fatal := next((diagnostic for diagnostic in diagnostics if diagnostic.is_fatal), None):
        raise JereError(f"Cannot train. {fatal.problem}. {fatal.hint}")

    is_fine_tuning = bool(find_extractors(nlp))
    saved_splits = _read_saved_splits(nlp) if is_fine_tuning else {}
    if "dev" not in splits:
        docs = splits["train"]
        fraction = min(_DEV_FRACTION, _MAX_DEV_TEXTS / len(docs))
        seen_docs: set[Doc] = set()
        if is_fine_tuning:
            base_docs = saved_splits["train"] or _read_base_training_docs(nlp)
            seen_docs.update(find_seen_docs(docs, base_docs))
        held_out_splits = _move_incomplete_docs(
            split_corpus(docs, {"dev": fraction}, seed, seen_docs)
        )
        on_event(ValidationHeldOut(held_out_splits))
        splits |= held_out_splits
    if segment:
        splits["train"] = list(segment_docs(splits["train"]))
    train_docs = [*splits["train"], *negatives]
    for doc in [*train_docs, *splits["dev"]]:
        remove_roles(doc)  # the source may be the corpus of a fine-tuning run
    _report_label_changes(nlp, train_docs, on_event, retarget=retarget)
    replay = None
    if is_fine_tuning and not retarget:
        replay = build_replay_corpus(nlp, splits, saved_splits, negatives=negatives, seed=seed)
        on_event(replay.summary)
    reports = {name: split.report for name, split in corpus.items()}
    final_splits = {"train": train_docs, "dev": splits["dev"]}
    return PreparedData(final_splits, reports, diagnostics, replay, splits.get("test", ()))


def _move_incomplete_docs(splits: dict[str, list[Doc]]) -> dict[str, list[Doc]]:
    """Move to "train" the "dev" texts whose teacher may have missed any triple."""

    def is_incomplete(doc: Doc) -> bool:
        return bool(get_teacher(doc)) and UnknownTriple(None, "", None) in get_unknown_triples(doc)

    return {
        "train": [*splits["train"], *filter(is_incomplete, splits["dev"])],
        "dev": list(filterfalse(is_incomplete, splits["dev"])),
    }


def _read_new_negatives(
    nlp: Language, path: Path, splits: Mapping[str, list[Doc]], on_event: EventCallback
) -> list[Doc]:
    """Read the negative examples whose text is in none of `splits`."""
    negatives = read_negatives(nlp, path)
    annotated_texts = {normalize_text(doc) for docs in splits.values() for doc in docs}
    kept = [doc for doc in negatives if normalize_text(doc) not in annotated_texts]
    on_event(NegativesLoaded(path, len(kept), len(negatives) - len(kept)))
    return kept


def _read_saved_splits(base_nlp: Language) -> dict[str, list[Doc]]:
    """Read the splits of the run that `base_nlp` was loaded from. A missing split is empty."""
    paths = {name: find_saved_split(base_nlp, name) for name in ("train", "dev")}
    return {name: list(read_docbin(p, base_nlp.vocab)) if p else [] for name, p in paths.items()}


def _read_base_training_docs(base_nlp: Language) -> list[Doc]:
    """Read the data at the config's `paths.train`, which only release 0.1.0 saved."""
    path = Path(base_nlp.config["paths"]["train"] or "")
    if path.is_file():
        return list(read_docbin(path, base_nlp.vocab))
    logger.warning(
        "Cannot find the training data of the base model. If the new data overlaps with it, "
        "the validation scores will be too high. Pass --dev."
    )
    return []


def _report_label_changes(
    base_nlp: Language, docs: list[Doc], on_event: EventCallback, *, retarget: bool
) -> None:
    """Report the labels that only `docs` have, and warn of those that only the extractor has."""
    for extractor in find_extractors(base_nlp)[:1]:
        relations = {triple.relation for doc in docs for triple in doc._.triples or ()}
        types = {type_ for doc in docs for type_ in get_entity_types(get_gold_entities(doc))}
        if new_relations := sorted(relations.difference(extractor.labels)):
            on_event(RelationsAdded(new_relations))
        missing_labels = sorted(set(extractor.labels) - relations)
        missing_labels += sorted(set(extractor.schema.types) - types - {""})
        if missing_labels and retarget:
            logger.warning(
                "The data has no example of %s, so the model will stop predicting them. To keep "
                "them, omit --retarget.",
                ", ".join(missing_labels),
            )
