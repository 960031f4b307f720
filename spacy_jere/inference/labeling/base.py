"""The interface of the teachers, which label raw texts."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

from ...data.records import CharSpan


class ScoredTriple(NamedTuple):
    """A triple that a teacher found.

    Attributes:
        subject: Python string indices into the text, with the entity type as `label`, or "".
        relation: A relation of the schema.
        object: Like `subject`.
        score: The teacher's confidence, in [0, 1].
    """

    subject: CharSpan
    relation: str
    object: CharSpan
    score: float


class DoubtfulTriple(NamedTuple):
    """A candidate that is masked from the loss: it is neither a positive nor a negative.

    Attributes:
        subject: Its offsets, or `None` to mask every subject.
        relation: A relation of the schema, or "" to mask every relation.
        object: Its offsets, or `None` to mask every object.
        score: The teacher's confidence, in [0, 1], or `None` if it has none.
    """

    subject: CharSpan | None
    relation: str
    object: CharSpan | None
    score: float | None = None


@dataclass(frozen=True)
class TextLabels:
    """A teacher's labels for one text. Whatever they do not list or mask is a negative.

    Attributes:
        triples: The positives.
        entities: The typed entities, including those in no triple. If it is empty, the arguments
            of `triples` are the only entities.
        doubtful: The candidates to mask.
        is_complete: If false, any other triple may be missing, so the text has no negatives.
        counts: Events to total and report, such as `{"candidate_pairs": 6}`. The keys are
            snake_case plural nouns, which the command prints with spaces. They are stored in
            `.progress`. The caller counts texts, triples, doubtful triples and incomplete texts.
    """

    triples: Sequence[ScoredTriple] = ()
    entities: Sequence[CharSpan] = ()
    doubtful: Sequence[DoubtfulTriple] = ()
    is_complete: bool = True
    counts: Mapping[str, int] = field(default_factory=dict)


class Teacher(ABC):
    """Labels texts with the relations of a schema.

    A constructor only validates its options. Models load in the first `label_texts`, so that
    resuming a finished output loads none. The caller has activated the device.

    Attributes:
        chunk_size: The maximum number of texts in a call of `label_texts`. The output is
            committed after each call, so an interruption loses at most this many.
        default_limit: The number of passages that `train` samples for this teacher.
        is_billed: Whether each text costs money, so that `label` caches its labels on arrival.
    """

    chunk_size: int = 32
    default_limit: ClassVar[int] = 2000
    is_billed: ClassVar[bool] = False

    @property
    @abstractmethod
    def name(self) -> str:
        """The `teacher` of each record: the kind and its models, as in `local:NER+NLI`."""

    @abstractmethod
    def compute_fingerprint(self) -> str:
        """Return a string that covers all that determines the labels, including the schema.

        An output is resumed only if this is unchanged. Only its digest is stored.
        """

    @abstractmethod
    def label_texts(self, texts: Sequence[str]) -> list[TextLabels]:
        """Return the labels of each of `texts`, in order.

        Args:
            texts: Passages of one or more sentences. The caller splits longer documents at
                sentence boundaries, so none is blank or has over about 1,000 characters.

        Raises:
            JereError: If a model cannot be loaded, or the teacher cannot continue.
        """

    def stream_labels(
        self, texts: Sequence[str], on_labels: Callable[[str, TextLabels], None]
    ) -> None:
        """Call `on_labels` with each of `texts` and its labels, as soon as they are known.

        The calls can come in any order and from other threads, but do not overlap.
        """
        for text, labels in zip(texts, self.label_texts(texts), strict=True):
            on_labels(text, labels)

    def get_usage(self) -> dict[str, int]:
        """Return the billed resources that this object has used, such as `prompt_tokens`."""
        return {}

    def unload_models(self) -> None:
        """Drop each `cached_property`, so that the models' memory is free for training."""
        for name, value in inspect.getmembers(type(self)):
            if isinstance(value, cached_property):
                vars(self).pop(name, None)
