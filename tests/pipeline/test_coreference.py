import pytest
import spacy

from spacy_jere import KnowledgeGraph, render

from ..graph.viewer.support import read_payload
from ..support import get_text_triples, make_examples, train_tiny_pipeline

TEXT = "Ann is a chemist.\n\nShe lives in Rome."
TRIPLE = ("Ann", "lives_in", "Rome")


def load_pipeline(saved, **settings):
    config = {f"components.triple_extractor.{key}": value for key, value in settings.items()}
    return spacy.load(saved, config=config)


@pytest.mark.parametrize(
    "text", [TEXT, "# Ann\n\n- Lives in Rome.", "<h1>Ann</h1>Residence: Rome."]
)
def test_argument_is_the_span_of_the_antecedent(trained, text):
    doc = trained(text)
    (triple,) = (t for t in doc._.triples if t.relation == "lives_in")
    assert doc.text == text
    assert (triple.subject.start_char, triple.object.text) == (text.index("Ann"), "Rome")


@pytest.mark.parametrize(
    ("text", "anaphor_text", "statement"),
    [
        (TEXT, "She", "She lives"),
        ("<p>Ann is a chemist.</p><p><i>She</i> lives in Rome.</p>", "She", "She</i> lives"),
        ("# Ann\n\n- Lives in Rome.", "", "Lives"),
    ],
)
def test_triple_keeps_its_anaphor(trained, text, anaphor_text, statement):
    doc = trained(text)
    (triple,) = (t for t in doc._.triples_json if t["relation"] == "lives_in")
    start = text.index(statement)
    expected = {"text": anaphor_text, "start": start, "end": start + len(anaphor_text)}
    assert triple["subject"]["anaphor"] == expected and "anaphor" not in triple["object"]
    (row,) = KnowledgeGraph.from_docs(doc, relations=["lives_in"]).iter_triple_rows()
    assert (row["statement_start"], row["statement_end"]) == (start, triple["object"]["end"])
    assert len(read_payload(render(doc, relations=["lives_in"]))["anaphors"]) == 1


def test_setting_disables_it(saved):
    assert TRIPLE not in get_text_triples(load_pipeline(saved, coreference=False)(TEXT))


def test_candidates_and_entities_include_the_antecedent_once(saved):
    nlp = load_pipeline(saved, candidates="ents", spans_key="entities")
    patterns = [{"label": "NAME", "pattern": name} for name in ("Ann", "Rome")]
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    doc = nlp(TEXT)
    assert get_text_triples(doc) == {TRIPLE}
    assert [span.text for span in doc.spans["entities"]] == ["Ann", "Rome"]


def test_model_with_unknown_gold_gets_the_antecedent(saved):
    nlp = spacy.load(saved)
    cfg = nlp.get_pipe("triple_extractor").cfg
    del cfg["pairing"]
    cfg["by_text"] = False
    rows = KnowledgeGraph.from_docs(nlp(TEXT)).rows()
    assert TRIPLE in [(row["subject"], row["relation"], row["object"]) for row in rows]


def test_model_trained_on_pronoun_arguments_keeps_them(make_pipeline, bert):
    nlp, triple = make_pipeline(bert), ("She", "lives_in", "Rome")
    corpus = {
        "She lives in Rome.": [triple],
        "Ann lives in Rome.": [TRIPLE],
        "Ann is a chemist.": [],
    }
    train_tiny_pipeline(nlp, make_examples(nlp, corpus), steps=80)
    doc = nlp(TEXT)
    assert get_text_triples(doc) == {triple}
    assert [row["subject"] for row in KnowledgeGraph.from_docs(doc).rows()] == ["Ann"]
    cfg = nlp.get_pipe("triple_extractor").cfg
    del cfg["pairing"]  # as in a model that was saved without it
    cfg["by_text"] = False
    assert get_text_triples(nlp(TEXT)) == {triple}
