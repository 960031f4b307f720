"""Replacements for the local teacher's pretrained models, with outputs that a test specifies."""

import spacy

from spacy_jere.data.relation_schema import read_schema
from spacy_jere.inference.labeling import local_teacher

NAMES = {
    "PERSON": ["Ann Lee", "Bob", "Cy"],
    "ORG": ["Acme", "Globex", "Rome Motors"],
    "GPE": ["Rome", "Italy"],
}


def save_entity_ruler(directory):
    nlp = spacy.blank("en")
    patterns = [{"label": label, "pattern": n} for label, names in NAMES.items() for n in names]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(directory)
    return str(directory)


def install_nli_stub(monkeypatch, scores):
    """Score each hypothesis by `scores`, or 0. Return the list of (model, premise, hypothesis)."""
    calls = []

    class StubEntailmentModel:
        def __init__(self, name):
            self.name = name

        def score_entailment(self, pairs):
            calls.extend((self.name, *pair) for pair in pairs)
            return [scores.get(hypothesis, 0.0) for _, hypothesis in pairs]

    monkeypatch.setattr(local_teacher, "EntailmentModel", StubEntailmentModel)
    return calls


def parse_schema(directory, content):
    path = directory / "schema.yml"
    path.write_text(content)
    return read_schema(path)


def get_names(text, triples):
    return [
        (text[s.start : s.end], relation, text[o.start : o.end]) for s, relation, o, _ in triples
    ]


def get_entity_names(text, labels):
    return [(text[entity.start : entity.end], entity.label) for entity in labels.entities]
