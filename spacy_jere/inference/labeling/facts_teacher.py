"""Distant supervision: a table of known facts as the teacher, filtered by the NLI model."""

import json
from collections.abc import Iterator
from pathlib import Path

from ...data.relation_schema import RelationSchema, RelationType
from ...doc.mentions import fold_text
from ..fingerprints import compute_files_digest
from .entity_finder import Entity
from .facts_table import read_facts
from .local_teacher import LocalTeacher
from .relation_scorer import Candidate
from .templates import OTHER_NAME

DEFAULT_THRESHOLD = 0.3  # lower than the local teacher's, since the table is evidence too


class FactsTeacher(LocalTeacher):
    """Labels the pairs that a table lists, where the sentence entails the fact.

    A table is neither complete nor a record of what each sentence says. A listed pair that the
    NLI model rejects, and an unlisted pair that it does not reject, are therefore masked.

    Args:
        schema: The relations and entity types.
        facts_path: A table with the columns `subject`, `relation` and `object`.
        ner_model: As for `LocalTeacher`. It finds the entities that the table lacks.
        nli_model: As for `LocalTeacher`.
        threshold: The minimum score of a listed pair.
        lang: The language code of the tokenizer.

    Raises:
        JereError: If the table, `threshold` or `lang` is invalid.
    """

    def __init__(
        self,
        schema: RelationSchema,
        facts_path: str | Path,
        *,
        ner_model: str | None = None,
        nli_model: str | None = None,
        threshold: float | None = None,
        lang: str = "en",
    ) -> None:
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        super().__init__(
            schema, ner_model=ner_model, nli_model=nli_model, threshold=threshold, lang=lang
        )
        self._facts_path = Path(facts_path)
        self._facts = read_facts(self._facts_path, schema.relations)
        self._fact_keys = {(fold_text(s), r, fold_text(o)) for s, r, o in self._facts}

    @property
    def name(self) -> str:
        return f"facts:{self._facts_path.name}+{self._nli_name}"

    def compute_fingerprint(self) -> str:
        digest = compute_files_digest([self._facts_path])
        return json.dumps(["facts", digest, super().compute_fingerprint()])

    def _list_known_names(self) -> Iterator[tuple[str, str]]:
        relations = {relation.name: relation for relation in self._relations}
        for subject, name, object_ in self._facts:
            relation = relations[name]
            for term, types in (subject, relation.subject_types), (object_, relation.object_types):
                yield term, types[0] if len(types) == 1 else OTHER_NAME

    def _is_listed(self, subject: Entity, relation: RelationType, object_: Entity) -> bool:
        key = fold_text(subject.span.text), relation.name, fold_text(object_.span.text)
        return key in self._fact_keys

    def _accepts_pair(self, subject: Entity, relation: RelationType, object_: Entity) -> bool:
        triple = subject, relation, object_
        return super()._accepts_pair(*triple) or self._is_listed(*triple)

    def _classify_candidate(
        self, candidate: Candidate, score: float, reverse_score: float
    ) -> bool | None:
        if self._is_listed(candidate.subject, candidate.relation, candidate.object):
            return True if score >= self._threshold else None
        is_rejected = super()._classify_candidate(candidate, score, reverse_score) is False
        return False if is_rejected else None
