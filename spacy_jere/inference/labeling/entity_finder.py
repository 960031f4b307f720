"""The typed entities of sentences, from a recognizer, term lists, patterns and an NLI model."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spacy.tokens import Span
from spacy.util import filter_spans

from ...data.relation_schema import BUILT_IN_TYPES, EntityType, RelationSchema, RelationType
from . import english, phrases
from .entailment import EntailmentModel
from .recognizers import Recognition, Recognizer
from .templates import DATE, NUMBER, OTHER_NAME
from .term_index import TermIndex

# Recognizers' labels and schemas' type names that denote a type of this module, in lowercase.
_SYNONYMS = {
    synonym: name
    for name, synonyms in {
        "person": ("per", "peop", "people"),
        "organization": ("org", "organisation"),
        "location": ("loc", "gpe", "fac", "place"),
        DATE: ("year",),
        NUMBER: ("cardinal", "money", "percent", "quantity", "amount"),
    }.items()
    for synonym in synonyms
}
_IGNORED_LABELS = ("norp", "ordinal", "time")  # OntoNotes labels that are not names
_PATTERN_FINDERS = {DATE: phrases.find_dates, NUMBER: phrases.find_numbers}
_PROPER_NAME_CUE = re.compile(r"\b(names?|named|titles?|titled)\b", re.IGNORECASE)
_NAME_PREFIX = re.compile(r"^(the |a )?(name|title) of ", re.IGNORECASE)
_MIN_TYPE_SCORE = 0.5
MAX_TYPED_PHRASES = 24  # per sentence


class Entity(NamedTuple):
    """A candidate argument.

    Attributes:
        span: Its tokens.
        types: Its types, by priority: from terms, the recognizer, patterns and the NLI model.
    """

    span: Span
    types: tuple[str, ...]


class SentenceEntities(NamedTuple):
    """The entities of a sentence.

    Attributes:
        entities: The entities in text order. They do not overlap.
        skipped_count: The number of phrases above `MAX_TYPED_PHRASES`, which were not typed.
    """

    entities: list[Entity]
    skipped_count: int


class EntityFinder:
    """Finds the entities of the types that `schema` declares or `relations` accept.

    Args:
        schema: The entity types and their terms.
        relations: The result of `complete_relations`.
        recognizer: Finds the types that it has a label for.
        nli_model: Assigns the other types, unless they have terms, to names and noun phrases.
        known_names: More terms, each with a type.
    """

    def __init__(
        self,
        schema: RelationSchema,
        relations: Sequence[RelationType],
        recognizer: Recognizer,
        nli_model: EntailmentModel,
        known_names: Iterable[tuple[str, str]] = (),
    ) -> None:
        self._recognizer, self._nli_model = recognizer, nli_model
        types = schema.entity_types.values()
        argument_types = (name for r in relations for name in r.subject_types + r.object_types)
        self._type_names = list(dict.fromkeys([*schema.entity_types, *argument_types]))
        terms = [(term, entity_type.name) for entity_type in types for term in entity_type.terms]
        self._term_index = TermIndex([*terms, *known_names])
        recognized = set(map(_normalize_type, recognizer.labels))
        self._pattern_types = [name for name in _PATTERN_FINDERS if name not in recognized]
        resolved = recognized | set(_PATTERN_FINDERS)
        self._open_types = [
            t for t in types if not t.terms and _normalize_type(t.name) not in resolved
        ]

    def find_entities(self, sentences: Sequence[Span]) -> list[SentenceEntities]:
        """Return the entities of each of `sentences`."""
        recognitions = self._recognizer.recognize_entities(sentences)
        results, queries = [], []
        for index, (sentence, recognition) in enumerate(zip(sentences, recognitions, strict=True)):
            names = _find_names(sentence, recognition.entities)
            entities = self._find_known_entities(sentence, names)
            candidates = self._list_typing_candidates(sentence, recognition, names, entities)
            queries += [
                (index, span, entity_type)
                for span, entity_types in candidates[:MAX_TYPED_PHRASES]
                for entity_type in entity_types
            ]
            results.append(SentenceEntities(entities, len(candidates[MAX_TYPED_PHRASES:])))
        scores = self._nli_model.score_entailment(
            [(sentences[i].text, _create_type_hypothesis(span, t)) for i, span, t in queries]
        )
        # In descending order, so that a span's best open type precedes the others.
        for score, (index, span, entity_type) in sorted(
            zip(scores, queries, strict=True), key=lambda item: -item[0]
        ):
            if score >= _MIN_TYPE_SCORE:
                results[index].entities.append(Entity(span, (entity_type.name,)))
        return [result._replace(entities=_merge_entities(result.entities)) for result in results]

    def _find_known_entities(self, sentence: Span, names: Sequence[Span]) -> list[Entity]:
        """Return the entities that need no NLI model, which may overlap."""
        entities = [Entity(s, tuple(types)) for s, types in self._term_index.find_terms(sentence)]
        for span in names:
            types = self._match_types(span.label_)
            label = _normalize_type(span.label_)
            if label not in ("", *BUILT_IN_TYPES, *_PATTERN_FINDERS):
                types += self._match_types(OTHER_NAME)
            entities.append(Entity(span, types))
        for name in self._pattern_types:
            if types := self._match_types(name):
                entities += [Entity(span, types) for span in _PATTERN_FINDERS[name](sentence)]
        return [entity for entity in entities if entity.types]

    def _match_types(self, label: str) -> tuple[str, ...]:
        return tuple(t for t in self._type_names if _normalize_type(t) == _normalize_type(label))

    def _list_typing_candidates(
        self,
        sentence: Span,
        recognition: Recognition,
        names: Sequence[Span],
        entities: Sequence[Entity],
    ) -> list[tuple[Span, list[EntityType]]]:
        """Return the phrases that the NLI model types, each with the types that it can have."""
        if not self._open_types:
            return []
        candidates = [
            (span, self._open_types)
            for span in names
            if _normalize_type(span.label_) not in _PATTERN_FINDERS
        ]
        common_types = [t for t in self._open_types if not _PROPER_NAME_CUE.search(t.description)]
        noun_phrases = (
            phrases.find_noun_phrases(sentence)
            if recognition.noun_phrases is None
            else filter(None, map(phrases.trim_noun_phrase, recognition.noun_phrases))
        )
        # A phrase can extend an untyped name, as "Crohn disease" does, but not a typed entity.
        typed = [entity.span for entity in entities if entity.types != (OTHER_NAME,)]
        typed += [span for span in names if span.label_ not in ("", "MISC")]
        covered = {token.i for span in typed for token in span}
        name_ranges = {(span.start, span.end) for span in names}
        for span in noun_phrases:
            types = [t for t in common_types if not _is_generic_phrase(span, t)]
            is_new = (span.start, span.end) not in name_ranges
            if types and is_new and covered.isdisjoint(token.i for token in span):
                candidates.append((span, types))
        return candidates


def _normalize_type(name: str) -> str:
    return _SYNONYMS.get(name.lower(), name.lower())


def _find_names(sentence: Span, recognized: Sequence[Span]) -> list[Span]:
    """Return `recognized`, and the titles and capitalized names that it misses or truncates.

    An added name has the label MISC, or "" if only its capitals suggest that it is a name.
    """
    recognized = [span for span in recognized if span.label_.lower() not in _IGNORED_LABELS]
    reliable = [span for span in recognized if span.label_.upper() != "MISC"]
    miscellaneous = [span for span in recognized if span.label_.upper() == "MISC"]
    person_starts = {span.start for span in reliable if _normalize_type(span.label_) == "person"}
    titles = phrases.find_quoted_titles(sentence)
    ranges = {(span.start, span.end) for span in reliable}
    names = [*reliable]
    names += [Span(t.doc, t.start, t.end, "MISC") for t in titles if (t.start, t.end) not in ranges]
    for span in phrases.find_capitalized_names(sentence, [*reliable, *titles]):
        is_recognized = any(span.start <= other.start < span.end for other in miscellaneous)
        if span.end not in person_starts:  # otherwise a title, such as "Roman Emperor"
            names.append(Span(span.doc, span.start, span.end, "MISC" if is_recognized else ""))
    covered = {token.i for span in names for token in span}
    return names + [span for span in miscellaneous if span.start not in covered]


def _is_generic_phrase(span: Span, entity_type: EntityType) -> bool:
    """Return whether `span` is like "diseases" or "a common disease", and not "heart disease"."""
    has_article = span.start > 0 and span[0].nbor(-1).lower_ in ("a", "an")
    is_type_word = span[-1].lower_.removesuffix("s") in english.split_name(entity_type.name)
    return is_type_word and (len(span) == 1 or has_article)


def _create_type_hypothesis(span: Span, entity_type: EntityType) -> str:
    description = entity_type.description or " ".join(english.split_name(entity_type.name))
    category = _NAME_PREFIX.sub("", description).rstrip(".") or entity_type.name
    return f"{span.text} is {english.add_article(category)}."


def _merge_entities(entities: Iterable[Entity]) -> list[Entity]:
    """Unite the types of equal spans, and keep the longest of overlapping spans."""
    by_range: dict[tuple[int, int], Entity] = {}
    for span, types in entities:
        previous = by_range.get((span.start, span.end), Entity(span, ()))
        by_range[span.start, span.end] = Entity(span, tuple(dict.fromkeys(previous.types + types)))
    spans = filter_spans(entity.span for entity in by_range.values())
    return [by_range[span.start, span.end] for span in spans]
