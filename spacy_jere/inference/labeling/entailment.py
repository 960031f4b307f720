"""Entailment probabilities from a natural language inference (NLI) model."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification

from ...errors import JereError
from .pretrained import PretrainedClassifier


class EntailmentModel:
    """An NLI model with two or three labels, in any order.

    Args:
        name: A Hugging Face model or a directory.
        option: The parameter that `name` was given as, for error messages.

    Raises:
        JereError: If the model cannot be loaded, or none of its labels is "entailment".
    """

    def __init__(self, name: str, option: str = "nli_model") -> None:
        self._classifier = PretrainedClassifier(name, AutoModelForSequenceClassification, option)
        labels = self._classifier.labels
        columns = [i for i, label in enumerate(labels) if label.lower().startswith("entail")]
        if len(columns) != 1 or len(labels) < 2:
            raise JereError(
                f"{option} '{name}' is not an NLI model: id2label in its config.json must have "
                f"'entailment' and its alternatives, got {', '.join(labels[:5])}."
            )
        self._entailment_column = columns[0]

    def score_entailment(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return the probability that the premise entails the hypothesis, for each pair."""
        if not (unique_pairs := list(dict.fromkeys(pairs))):
            return []
        classifier = self._classifier
        premises, hypotheses = map(list, zip(*unique_pairs, strict=True))
        inputs = classifier.tokenizer(
            premises, hypotheses, truncation=True, max_length=classifier.max_pieces
        )
        probabilities = torch.stack(classifier.compute_logits(inputs)).softmax(-1)
        column = probabilities[:, self._entailment_column].tolist()
        scores = dict(zip(unique_pairs, column, strict=True))
        return [scores[pair] for pair in pairs]
