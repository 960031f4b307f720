"""The default teacher: an entity recognizer proposes pairs, and an NLI model verifies them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, pairwise, product
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Span

from ...data.records import CharSpan
from ...data.relation_schema import RelationSchema, RelationType
from ...doc.plain_text import get_source_offsets, make_plain_doc
from ...doc.sentences import find_boundaries
from ...errors import JereError, check_fraction
from ...files import list_visible_files
from ...pipeline.loading import create_blank_pipeline
from ..fingerprints import compute_files_digest
from .base import DoubtfulTriple, ScoredTriple, Teacher, TextLabels
from .entailment import EntailmentModel
from .entity_finder import Entity, EntityFinder, SentenceEntities
from .recognizers import load_recognizer
from .relation_scorer import Candidate, RelationScorer, iter_entity_pairs
from .templates import OTHER_NAME, complete_relations, is_symmetric

DEFAULT_NER_MODEL = "dslim/bert-base-NER"
DEFAULT_NLI_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DEFAULT_SCREENING_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
DEFAULT_THRESHOLD = 0.5
_DOUBTFUL_FRACTION = 0.5  # of the threshold: a lower score is a negative
# These bound the cost of a sentence.
_MAX_SENTENCE_TOKENS = 200
_MAX_GAP_TOKENS = 30
MAX_CANDIDATES = 100


class _Candidates(NamedTuple):
    """The candidates of a sentence, by what is done with them."""

    scored: list[Candidate]
    duplicates: list[Candidate]  # more distant mentions of the names of a scored candidate
    skipped: list[Candidate]


class LocalTeacher(Teacher):
    """Labels each sentence with pretrained models that run on this machine.

    Args:
        schema: The relations and entity types.
        ner_model: A Hugging Face token classifier, or a spaCy pipeline that sets `doc.ents`.
        nli_model: A Hugging Face NLI model. If it is given, no screening model runs before it.
        threshold: The minimum score of a triple. Candidates above half of it are masked.
        lang: The language code of the tokenizer.

    Raises:
        JereError: If `threshold` or `lang` is invalid, or a default model does not read `lang`.
    """

    def __init__(
        self,
        schema: RelationSchema,
        *,
        ner_model: str | None = None,
        nli_model: str | None = None,
        threshold: float | None = None,
        lang: str = "en",
    ) -> None:
        self._threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        check_fraction("threshold", self._threshold)
        self._schema, self._lang = schema, lang
        self._relations = complete_relations(schema)
        self._ner_name = ner_model or DEFAULT_NER_MODEL
        self._nli_name = nli_model or DEFAULT_NLI_MODEL
        self._screening_name = None if nli_model else DEFAULT_SCREENING_MODEL
        self._tokenizer = create_blank_pipeline(lang).tokenizer
        if lang != "en" and not (ner_model and nli_model):
            raise JereError(
                f"The default models read only English, but lang is '{lang}'. Pass --ner-model "
                "and --nli-model for that language."
            )

    @property
    def name(self) -> str:
        return f"local:{self._ner_name}+{self._nli_name}"

    def compute_fingerprint(self) -> str:
        models = [
            compute_files_digest(list_visible_files(Path(name))) if Path(name).is_dir() else name
            for name in filter(None, (self._ner_name, self._nli_name, self._screening_name))
        ]
        return json.dumps(["local", self._schema.serialize(), models, self._threshold, self._lang])

    def label_texts(self, texts: Sequence[str]) -> list[TextLabels]:
        text_sentences = [self._split_sentences(text) for text in texts]
        sentences = [sentence for group in text_sentences for sentence in group]
        entities = self._entity_finder.find_entities(sentences)
        candidates = list(map(self._list_candidates, sentences, entities))
        scores = iter(self._scorer.score_candidates([c for g in candidates for c in g.scored]))
        labels = (
            self._label_sentence(found, group, list(islice(scores, len(group.scored))))
            for found, group in zip(entities, candidates, strict=True)
        )
        return [_join_labels(list(islice(labels, len(group)))) for group in text_sentences]

    @cached_property
    def _nli_model(self) -> EntailmentModel:
        return EntailmentModel(self._nli_name)

    @cached_property
    def _entity_finder(self) -> EntityFinder:
        recognizer, names = load_recognizer(self._ner_name), self._list_known_names()
        return EntityFinder(self._schema, self._relations, recognizer, self._nli_model, names)

    @cached_property
    def _scorer(self) -> RelationScorer:
        screening_model = EntailmentModel(self._screening_name) if self._screening_name else None
        return RelationScorer(self._nli_model, screening_model)

    def _list_known_names(self) -> Iterable[tuple[str, str]]:
        """Return the names, each with a type, that are entities besides the schema's terms."""
        return ()

    def _accepts_pair(self, subject: Entity, relation: RelationType, object_: Entity) -> bool:
        return any(relation.accepts_types(*pair) for pair in product(subject.types, object_.types))

    def _classify_candidate(
        self, candidate: Candidate, score: float, reverse_score: float
    ) -> bool | None:
        """Return whether `candidate` is a triple, or `None` if that is doubtful."""
        if reverse_score > score and not is_symmetric(candidate.relation):
            return False
        if score >= self._threshold:
            return True
        return None if score >= self._threshold * _DOUBTFUL_FRACTION else False

    def _split_sentences(self, text: str) -> list[Span]:
        doc = make_plain_doc(self._tokenizer(text), self._tokenizer)
        return [
            doc[start : min(start + _MAX_SENTENCE_TOKENS, end)]
            for first, end in pairwise([*find_boundaries(doc).sentence_starts, len(doc)])
            for start in range(first, end, _MAX_SENTENCE_TOKENS)
        ]

    def _list_candidates(self, sentence: Span, found: SentenceEntities) -> _Candidates:
        candidates = (
            Candidate(sentence, subject, relation, object_)
            for subject, object_ in iter_entity_pairs(found.entities)
            for relation in self._relations
            if self._accepts_pair(subject, relation, object_)
        )
        result = _Candidates([], [], [])
        keys: set[tuple[str, str, str]] = set()
        for candidate in sorted(candidates, key=Candidate.count_gap_tokens):
            if (key := _get_key(candidate)) in keys:
                result.duplicates.append(candidate)
            elif len(keys) >= MAX_CANDIDATES or candidate.count_gap_tokens() > _MAX_GAP_TOKENS:
                result.skipped.append(candidate)
            else:
                keys.add(key)
                result.scored.append(candidate)
        return result

    def _label_sentence(
        self, found: SentenceEntities, candidates: _Candidates, scores: Sequence[float]
    ) -> TextLabels:
        scores_by_key = dict(zip(map(_get_key, candidates.scored), scores, strict=True))
        triples, doubtful, non_negative_keys = [], [], set()
        for candidate, score in zip(candidates.scored, scores, strict=True):
            subject, relation, object_ = key = _get_key(candidate)
            reverse_score = scores_by_key.get((object_, relation, subject), 0.0)
            is_triple = self._classify_candidate(candidate, score, reverse_score)
            if is_triple:
                triples.append(ScoredTriple(*_get_elements(candidate), score))
            elif is_triple is None:
                doubtful.append(DoubtfulTriple(*_get_elements(candidate), score))
            if is_triple is not False:
                non_negative_keys.add(key)
        duplicates = [c for c in candidates.duplicates if _get_key(c) in non_negative_keys]
        doubtful += [DoubtfulTriple(*_get_elements(c)) for c in duplicates]
        # Above the limit, listing the skipped candidates would make the output quadratic.
        can_mask = len(candidates.skipped) <= MAX_CANDIDATES
        doubtful += [DoubtfulTriple(*_get_elements(c)) for c in candidates.skipped if can_mask]
        return TextLabels(
            triples=sorted(triples),
            entities=list(map(_to_char_span, found.entities)),
            doubtful=doubtful,
            is_complete=can_mask and not found.skipped_count,
            counts={
                "sentences": 1,
                "scored_candidates": len(scores),
                "skipped_candidates": len(candidates.skipped),
                "skipped_phrases": found.skipped_count,
            },
        )


def _get_key(candidate: Candidate) -> tuple[str, str, str]:
    return candidate.subject.span.text, candidate.relation.name, candidate.object.span.text


def _get_elements(candidate: Candidate) -> tuple[CharSpan, str, CharSpan]:
    subject, object_ = _to_char_span(candidate.subject), _to_char_span(candidate.object)
    return subject, candidate.relation.name, object_


def _to_char_span(entity: Entity) -> CharSpan:
    label = next((name for name in entity.types if name != OTHER_NAME), "")
    return CharSpan(*get_source_offsets(entity.span), label)


def _join_labels(sentence_labels: Sequence[TextLabels]) -> TextLabels:
    return TextLabels(
        triples=[triple for labels in sentence_labels for triple in labels.triples],
        entities=[entity for labels in sentence_labels for entity in labels.entities],
        doubtful=[triple for labels in sentence_labels for triple in labels.doubtful],
        is_complete=all(labels.is_complete for labels in sentence_labels),
        counts=sum((Counter(labels.counts) for labels in sentence_labels), Counter()),
    )
