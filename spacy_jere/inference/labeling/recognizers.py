"""Named entity recognizers: a Hugging Face token classifier, or a spaCy pipeline."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy
import spacy
from spacy.tokens import Span, Token
from transformers import AutoModelForTokenClassification

from ...errors import JereError
from .pretrained import PretrainedClassifier

_TAG_PREFIX = re.compile(r"^([BIELSU])[-_]")
_STRIDE = 32


class Recognition(NamedTuple):
    """A recognizer's output for one sentence.

    Attributes:
        entities: The entities, with the recognizer's labels.
        noun_phrases: A parser's noun chunks, or `None` if the recognizer has no parser.
    """

    entities: list[Span]
    noun_phrases: list[Span] | None = None


class Recognizer(Protocol):
    """Finds the named entities of sentences."""

    labels: Collection[str]

    def recognize_entities(self, sentences: Sequence[Span]) -> list[Recognition]:
        """Return a result for each of `sentences`, as Spans of its Doc."""


def load_recognizer(name: str) -> Recognizer:
    """Load `name` as a spaCy pipeline if it is one, and otherwise as a Hugging Face model."""
    if (Path(name) / "config.cfg").is_file() or spacy.util.is_package(name):
        return SpacyRecognizer(name)
    return TransformerRecognizer(name)


class SpacyRecognizer:
    """A spaCy pipeline that sets `doc.ents`."""

    def __init__(self, name: str) -> None:
        try:
            self._nlp = spacy.load(name)
        except (OSError, ValueError, ImportError, AttributeError) as error:
            raise JereError(f"Cannot load ner_model '{name}' with spaCy: {error}") from error
        self.labels: Collection[str] = {
            label
            for pipe, labels in self._nlp.pipe_labels.items()
            if "doc.ents" in self._nlp.get_pipe_meta(pipe).assigns
            or self._nlp.get_pipe_meta(pipe).factory == "span_ruler"
            for label in labels
        }
        if not self.labels:
            raise JereError(f"ner_model '{name}' has no component that sets doc.ents.")

    def recognize_entities(self, sentences: Sequence[Span]) -> list[Recognition]:
        """Return a result for each of `sentences`, as Spans of its Doc."""
        results = []
        for sentence, doc in zip(sentences, self._nlp.pipe(s.text for s in sentences), strict=True):
            has_chunks = doc.has_annotation("DEP") and self._nlp.vocab.get_noun_chunks is not None
            chunks = list(_align_spans(list(doc.noun_chunks), sentence)) if has_chunks else None
            results.append(Recognition(list(_align_spans(doc.ents, sentence)), chunks))
        return results


def _align_spans(spans: Sequence[Span], sentence: Span) -> Iterator[Span]:
    """Yield `spans` as Spans of `sentence.doc`, without a leading "the" or a trailing "'s"."""
    for span in spans:
        start, end = (sentence.start_char + i for i in (span.start_char, span.end_char))
        if aligned := sentence.doc.char_span(start, end, alignment_mode="expand"):
            first = aligned.start + (aligned[0].text == "the")
            last = aligned.end - (aligned[-1].text in ("'s", "’s"))
            if first < last:
                yield Span(sentence.doc, first, last, span.label_)


class TransformerRecognizer:
    """A token classifier with IO, BIO or BILOU tags. A token has the tag of its first wordpiece."""

    def __init__(self, name: str) -> None:
        self._classifier = PretrainedClassifier(name, AutoModelForTokenClassification, "ner_model")
        tags = self._classifier.labels
        if "O" not in tags:
            raise JereError(
                f"ner_model '{name}' is not an entity recognizer: id2label in its config.json "
                f"must have tags such as O and B-PER, got {', '.join(tags[:5])}."
            )
        types = [_TAG_PREFIX.sub("", tag) for tag in tags]
        self._types = sorted(set(types) - {"O"})
        self.labels: Collection[str] = self._types
        self._type_columns = numpy.array([[t == name for name in self._types] for t in types], "f")
        self._begin_columns = numpy.array([tag[:2] in ("B-", "S-", "U-") for tag in tags], "f")

    def recognize_entities(self, sentences: Sequence[Span]) -> list[Recognition]:
        """Return a result for each of `sentences`, as Spans of its Doc."""
        if not sentences:
            return []
        classifier = self._classifier
        inputs = classifier.tokenizer(
            [sentence.text for sentence in sentences],
            truncation=True,
            max_length=classifier.max_pieces,
            stride=min(_STRIDE, classifier.max_pieces // 4),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        tags = [numpy.zeros((len(s), len(classifier.labels)), "f") for s in sentences]
        token_ends = [[t.idx + len(t) - s.start_char for t in s] for s in sentences]
        for logits, offsets, i in zip(
            classifier.compute_logits(inputs),
            inputs["offset_mapping"],
            inputs["overflow_to_sample_mapping"],
            strict=True,
        ):
            indices = numpy.searchsorted(token_ends[i], [end for _, end in offsets])
            rows = logits.softmax(-1).numpy()
            for index, (start, end), row in zip(indices, offsets, rows, strict=False):
                if start < end and not tags[i][index].any():
                    tags[i][index] = row
        return [Recognition(list(spans)) for spans in map(self._decode_tags, sentences, tags)]

    def _decode_tags(self, sentence: Span, tags: numpy.ndarray) -> Iterator[Span]:
        """Yield the entities, given tag probabilities [tokens, tags]."""
        words = [token for token in sentence if not token.is_space]
        tags = tags[[word.i - sentence.start for word in words]]
        type_scores, begin_scores = tags @ self._type_columns, tags @ self._begin_columns
        entity_scores, types = type_scores.sum(1), type_scores.argmax(1)
        is_entity = entity_scores > 0.5
        # An I- tag continues an entity of any type, since types often vary within a rare name.
        is_inside = begin_scores < entity_scores / 2
        if not self._begin_columns.any():
            is_inside = types == numpy.roll(types, 1)
        ranges: list[list[int]] = []
        for i, word in enumerate(words):
            previous_end = ranges[-1][1] if ranges else -2
            if previous_end == i - 1 and _is_hyphenated_name(*words[i - 2 : i + 1]):
                is_route = self._types[types[i - 2]] in ("LOC", "GPE") and not is_entity[i - 1]
                if not is_route:  # such as "Paris-London"
                    ranges[-1][1] = i + 1
                    continue
            if not is_entity[i]:
                continue
            if previous_end == i and (is_inside[i] or _are_adjacent(words[i - 1], word)):
                ranges[-1][1] = i + 1
            elif not word.is_punct:
                ranges.append([i, i + 1])
        for start, end in ranges:
            while words[end - 1].is_punct and words[end - 1].text != ")":
                end -= 1
            label = self._types[type_scores[start:end].sum(0).argmax()]
            span = Span(sentence.doc, words[start].i, words[end - 1].i + 1, label)
            if not (len(span.text) == 1 and span.text.isascii()):  # such as the R of "R-Utah"
                yield span


def _are_adjacent(first: Token, second: Token) -> bool:
    return first.idx + len(first) == second.idx


def _is_hyphenated_name(first: Token, hyphen: Token, second: Token) -> bool:
    """Return whether the tokens form a name such as "Roche-Daly"."""
    is_joined = _are_adjacent(first, hyphen) and _are_adjacent(hyphen, second)
    return hyphen.text == "-" and is_joined and second.text[0].isupper()
