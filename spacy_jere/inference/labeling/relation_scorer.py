"""The candidate triples of a sentence, and their entailment scores."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import exp
from typing import NamedTuple

from spacy.tokens import Span

from ...data.relation_schema import RelationType, fill_template
from .entailment import EntailmentModel
from .entity_finder import Entity

_CONTEXT_TOKENS = 10  # on each side of a pair
_MIN_SCREENING_SCORE = 0.1
_GAP_PENALTY = 0.1  # log-odds per token between the arguments: distant pairs are rarely related


class Candidate(NamedTuple):
    """A triple that `sentence` may state."""

    sentence: Span
    subject: Entity
    relation: RelationType
    object: Entity

    def count_gap_tokens(self) -> int:
        """Return the number of tokens between the arguments."""
        spans = self.subject.span, self.object.span
        return max(span.start for span in spans) - min(span.end for span in spans)

    def create_nli_inputs(self) -> list[tuple[str, str]]:
        """Return the premise and the hypothesis for each template."""
        subject, object_, sentence = self.subject.span, self.object.span, self.sentence
        start = max(min(subject.start, object_.start) - _CONTEXT_TOKENS, sentence.start)
        end = min(max(subject.end, object_.end) + _CONTEXT_TOKENS, sentence.end)
        premise = sentence.doc[start:end].text.strip()
        templates = self.relation.templates
        return [(premise, fill_template(t, subject.text, object_.text)) for t in templates]


def iter_entity_pairs(entities: Sequence[Entity]) -> Iterator[tuple[Entity, Entity]]:
    """Yield both orders of each two entities that have different names."""
    for first, second in combinations(entities, 2):
        if first.span.text.casefold() != second.span.text.casefold():
            yield first, second
            yield second, first


class RelationScorer:
    """Scores a candidate by its best template.

    Args:
        nli_model: Gives the scores.
        screening_model: A faster model. Where it finds no entailment, `nli_model` is not run.
    """

    def __init__(self, nli_model: EntailmentModel, screening_model: EntailmentModel | None) -> None:
        self._nli_model, self._screening_model = nli_model, screening_model

    def score_candidates(self, candidates: Sequence[Candidate]) -> list[float]:
        """Return the entailment probability of each of `candidates`, discounted by its gap."""
        queries = [
            _Query(index, pair, candidate.count_gap_tokens())
            for index, candidate in enumerate(candidates)
            for pair in candidate.create_nli_inputs()
        ]
        scores = dict.fromkeys(queries, 1.0)
        if self._screening_model:
            scores = _score_queries(self._screening_model, queries)
        promising = [query for query, score in scores.items() if score >= _MIN_SCREENING_SCORE]
        best_scores = [0.0] * len(candidates)
        for query, score in (scores | _score_queries(self._nli_model, promising)).items():
            best_scores[query.candidate_index] = max(best_scores[query.candidate_index], score)
        return best_scores


class _Query(NamedTuple):
    candidate_index: int
    pair: tuple[str, str]
    gap_tokens: int


def _score_queries(model: EntailmentModel, queries: Sequence[_Query]) -> dict[_Query, float]:
    scores = {}
    for query, score in zip(
        queries, model.score_entailment([q.pair for q in queries]), strict=True
    ):
        weight = score * exp(-_GAP_PENALTY * query.gap_tokens)
        scores[query] = weight / (weight + (1 - score))
    return scores
