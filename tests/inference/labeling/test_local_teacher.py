import json

import pytest
import spacy

from spacy_jere import JereError
from spacy_jere.inference.labeling import local_teacher
from spacy_jere.inference.labeling.entity_finder import MAX_TYPED_PHRASES
from spacy_jere.inference.labeling.local_teacher import MAX_CANDIDATES, LocalTeacher

from ...support import run_command
from .stub_models import (
    get_entity_names,
    get_names,
    install_nli_stub,
    parse_schema,
    save_entity_ruler,
)


@pytest.fixture(scope="module")
def ruler(tmp_path_factory):
    return save_entity_ruler(tmp_path_factory.mktemp("ruler"))


@pytest.fixture
def label_text(ruler, tmp_path, monkeypatch):
    """Return a function that gives a text's labels and the calls of the NLI stub."""

    def run_teacher(schema, text, scores, **options):
        calls = install_nli_stub(monkeypatch, scores)
        teacher = LocalTeacher(parse_schema(tmp_path, schema), ner_model=ruler, **options)
        return teacher.label_texts([text])[0], calls

    return run_teacher


def test_scores_select_triples_masks_and_negatives(label_text):
    text = "Ann Lee, Bob and Cy joined Acme."
    scores = {"Cy works for Acme.": 0.9, "Bob works for Acme.": 0.4, "Ann Lee works for Acme.": 0.2}
    labels, _ = label_text("[works_for]", text, scores)
    assert get_names(text, labels.triples) == [("Cy", "works_for", "Acme")]
    assert get_names(text, labels.doubtful) == [("Bob", "works_for", "Acme")]
    assert get_entity_names(text, labels)[-2:] == [("Cy", "person"), ("Acme", "organization")]
    assert labels.counts == {"sentences": 1, "scored_candidates": 3}
    assert labels.is_complete


def test_the_score_decreases_with_the_gap(label_text):
    scores = {"Bob works for Acme.": 0.9}
    adjacent, distant = (
        label_text("[works_for]", f"Bob {'is ' * gap}Acme", scores)[0].triples[0].score
        for gap in (0, 10)
    )
    assert adjacent == pytest.approx(0.9)
    assert distant == pytest.approx(0.768, abs=1e-3)


def test_the_best_template_gives_the_score(label_text):
    schema = 'relations: {job: {templates: ["{subject} at {object}", "{object} pays {subject}"]}}'
    labels, _ = label_text(schema, "Bob Acme", {"Bob at Acme": 0.2, "Acme pays Bob": 0.8})
    assert [triple.score for triple in labels.triples] == [pytest.approx(0.8)]


def test_only_a_symmetric_relation_keeps_both_directions(label_text):
    text = "Bob and Cy"
    scores = {"Bob killed Cy.": 0.8, "Cy killed Bob.": 0.9}
    scores |= {"Bob is married to Cy.": 0.8, "Cy is married to Bob.": 0.9}
    labels, _ = label_text("[killed, married_to]", text, scores)
    expected = [("Bob", "married_to", "Cy"), ("Cy", "killed", "Bob"), ("Cy", "married_to", "Bob")]
    assert get_names(text, labels.triples) == expected
    assert not labels.doubtful


def test_the_screening_model_runs_only_before_the_default_model(label_text):
    arguments = "[works_for]", "Bob and Cy joined Acme.", {"Cy works for Acme.": 0.9}
    _, calls = label_text(*arguments)
    screening, default = local_teacher.DEFAULT_SCREENING_MODEL, local_teacher.DEFAULT_NLI_MODEL
    assert [model for model, _, _ in calls] == [screening, screening, default]
    assert [model for model, _, _ in label_text(*arguments, nli_model="own")[1]] == ["own", "own"]


def test_premises_are_plain_sentences_and_offsets_index_the_markup(label_text):
    text = "# Staff\n\n<p>**Ann Lee**[1] joined Acme. Bob left. Globex closed.</p>"
    labels, calls = label_text("[works_for]", text, {"Ann Lee works for Acme.": 0.9})
    assert get_names(text, labels.triples) == [("Ann Lee", "works_for", "Acme")]
    assert {premise for _, premise, _ in calls} == {"Ann Lee joined Acme."}


def test_the_closest_mentions_are_the_triple_and_the_others_are_masked(label_text):
    labels, _ = label_text("[works_for]", "Bob said that Bob of Acme", {"Bob works for Acme.": 0.9})
    assert [triple.subject.start for triple in labels.triples] == [14]
    assert [triple.subject.start for triple in labels.doubtful] == [0]


def test_a_distant_pair_is_masked_and_counted(label_text):
    text = f"Bob {'and so on ' * 11}Acme"
    labels, calls = label_text("[works_for]", text, {})
    assert not calls
    assert get_names(text, labels.doubtful) == [("Bob", "works_for", "Acme")]
    assert labels.counts["skipped_candidates"] == 1


def test_the_candidates_of_a_sentence_are_bounded(label_text):
    terms = [f"gene{i}" for i in range(20)]
    schema = json.dumps({"entities": {"gene": {"terms": terms}}, "relations": ["inhibits"]})
    labels, calls = label_text(schema, " ".join(terms), {})
    assert len(calls) == labels.counts["scored_candidates"] == MAX_CANDIDATES
    assert labels.counts["skipped_candidates"] == 20 * 19 - MAX_CANDIDATES
    assert not labels.is_complete


def test_the_typed_phrases_of_a_sentence_are_bounded(label_text):
    text = ", ".join(f"word{i}" for i in range(MAX_TYPED_PHRASES + 3))
    labels, calls = label_text("{entities: [drug], relations: [treats]}", text, {})
    assert len(calls) == MAX_TYPED_PHRASES
    assert labels.counts["skipped_phrases"] == 3
    assert not labels.is_complete


def test_terms_match_whole_tokens_in_any_case(label_text):
    schema = "{entities: {drug: {terms: [Aspirin, vitamin C, vitamin, IT]}}, relations: [treats]}"
    text = "Take aspirin, not aspirins, with Vitamin  C if it hurts."
    labels, _ = label_text(schema, text, {})
    assert get_entity_names(text, labels) == [("aspirin", "drug"), ("Vitamin  C", "drug")]


def test_the_nli_model_types_noun_phrases(label_text):
    schema = """
    entities: {drug: {description: a medicine}, disease: }
    relations: {treats: {subject: drug, object: disease}}
    """
    text = "Cisplatin alleviates lung cancer, a common disease, in many adults."
    hypotheses = ["Cisplatin is a medicine.", "lung cancer is a disease."]
    hypotheses += ["common disease is a disease.", "Cisplatin treats lung cancer."]
    labels, _ = label_text(schema, text, dict.fromkeys(hypotheses, 0.9))
    assert get_entity_names(text, labels) == [("Cisplatin", "drug"), ("lung cancer", "disease")]
    assert get_names(text, labels.triples) == [("Cisplatin", "treats", "lung cancer")]


def test_a_phrase_can_end_in_its_types_name(label_text):
    text = "Diseases include heart disease and Crohn disease."
    names = ["Diseases", "heart disease", "Crohn disease"]
    scores = {f"{name} is a disease.": 0.9 for name in names}
    labels, _ = label_text("{entities: [disease], relations: [causes]}", text, scores)
    assert get_entity_names(text, labels) == [(name, "disease") for name in names[1:]]


def test_a_spacy_pipeline_supplies_its_labels_and_noun_chunks(tmp_path, monkeypatch):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "DRUG", "pattern": "the pill"}])
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "acne"}]], {"DEP": "dobj", "POS": "NOUN"})
    nlp.to_disk(tmp_path / "ner")
    calls = install_nli_stub(monkeypatch, {"acne is a disease.": 0.9})
    schema = parse_schema(tmp_path, "{entities: [drug, disease], relations: [treats]}")
    text = "In adults, the pill treats acne."
    (labels,) = LocalTeacher(schema, ner_model=str(tmp_path / "ner")).label_texts([text])
    assert get_entity_names(text, labels) == [("pill", "drug"), ("acne", "disease")]
    assert not any("adults" in hypothesis for _, _, hypothesis in calls)


def test_a_type_of_titles_has_only_names_as_candidates(label_text):
    schema = """
    entities: {work: {description: the title of a book}}
    relations: {wrote: {subject: person, object: work}}
    """
    text = 'Professor Bob wrote a novel, Rivers of Gold, and the poem "Rome in Winter".'
    names = ["Professor", "novel", "Rivers of Gold", "Rome in Winter"]
    labels, _ = label_text(schema, text, {f"{name} is a book.": 0.9 for name in names})
    expected = [("Bob", "person"), ("Rivers of Gold", "work"), ("Rome in Winter", "work")]
    assert get_entity_names(text, labels) == expected


def test_patterns_find_dates_and_numbers(label_text):
    text = "On 3 May 2011, May 4, 2012 and 2013-01-02 it won $4.5 million, and 7% of 1,200 in 2015."
    labels, _ = label_text("{entities: [date, number], relations: [has]}", text, {})
    assert get_entity_names(text, labels) == [
        *((date, "date") for date in ("3 May 2011", "May 4, 2012", "2013-01-02")),
        *((number, "number") for number in ("$4.5 million", "7%", "1,200")),
        ("2015", "date"),
    ]


def test_the_fingerprint_covers_the_schema_the_threshold_and_the_model_files(tmp_path):
    model = tmp_path / "model"
    model.mkdir()

    def compute_fingerprint(schema="[knows]", weights="a", **options):
        (model / "model.safetensors").write_text(weights)
        teacher = LocalTeacher(parse_schema(tmp_path, schema), nli_model=str(model), **options)
        return teacher.compute_fingerprint()

    changes = [{}, {}, {"schema": "[likes]"}, {"weights": "b"}, {"threshold": 0.9}]
    assert len({compute_fingerprint(**change) for change in changes}) == 4


def test_another_language_needs_its_own_models(tmp_path):
    with pytest.raises(JereError, match="read only English, but lang is 'de'"):
        LocalTeacher(parse_schema(tmp_path, "[knows]"), lang="de")


def test_the_label_command_uses_the_local_teacher(ruler, tmp_path, monkeypatch):
    install_nli_stub(monkeypatch, {"Bob was born in Rome.": 0.9})
    parse_schema(tmp_path, "[born_in]")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("Bob, a native of Rome, sings.\n")
    run_command("label", "a.txt", "out.jsonl", "--schema", "schema.yml", "--ner-model", ruler)
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert record["teacher"].startswith("local:")
    assert [triple["object"]["text"] for triple in record["triples"]] == ["Rome"]


@pytest.mark.slow
def test_the_default_models_label_a_bare_list_of_relations(tmp_path):
    teacher = LocalTeacher(parse_schema(tmp_path, "[works_for, born_in]"))
    texts = [
        "Maria Lopez-Vega, an engineer at Siemens, was born in Lisbon.",
        "John Carter visited Paris and criticized Microsoft.",
    ]
    first, second = teacher.label_texts(texts)
    assert get_names(texts[0], first.triples) == [
        ("Maria Lopez-Vega", "born_in", "Lisbon"),
        ("Maria Lopez-Vega", "works_for", "Siemens"),
    ]
    assert not second.triples
