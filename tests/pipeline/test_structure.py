import pytest
import spacy
from spacy.training import Example

from spacy_jere import Triple
from spacy_jere.data.corpus.coverage import estimate_pieces
from spacy_jere.doc.retokenization import split_tokens
from spacy_jere.heads.base import Decoded, IndexedTriple, Mention
from spacy_jere.pipeline.pairing import DocLayout, Pairing, fit_pairing

from ..support import CORPUS, get_text_triples, make_examples

SENTENCE = "Ann lives in Rome."
MARKED_UP_SENTENCES = [
    "Ann lives in Rome.[1]",
    "**Ann** lives in [Rome](rome.md).",
    '<p><b>Ann</b>&nbsp;lives in <a href="/Rome">Rome</a>.<script>Eva()</script></p>',
]


@pytest.mark.parametrize("text", MARKED_UP_SENTENCES)
def test_markup_changes_neither_triples_nor_scores(trained, text):
    doc = trained(text)
    (triple,), (expected,) = doc._.triples, trained(SENTENCE)._.triples
    assert doc.text == text and get_text_triples(doc) == set(CORPUS[SENTENCE])
    assert text[triple.object.start_char : triple.object.end_char] == "Rome"
    assert triple.score == pytest.approx(expected.score)
    assert get_text_triples(trained(doc)) == get_text_triples(doc)


def test_text_with_only_markup_has_no_triples(trained):
    assert [doc._.triples for doc in trained.pipe(["<b></b>", "<p></p>", "[1]"])] == [()] * 3


@pytest.mark.parametrize("separator", [" ", "\n", "\n\n", "\n- ", "[1] ", "<p>"])
def test_joined_texts_give_their_separate_triples(trained, separator):
    texts = [text for text, triples in CORPUS.items() if triples]
    expected = {triple for text in texts for triple in CORPUS[text]}
    assert get_text_triples(trained(separator.join(texts))) == expected


def test_candidates_and_other_annotations_survive_markup(saved):
    nlp = spacy.load(saved, config={"components.triple_extractor.candidates": "ents"})
    patterns = [{"label": "NAME", "pattern": name} for name in ("Ann", "Rome")]
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    doc = nlp("<p> Ann lives in <b> Rome </b>.</p>")
    assert get_text_triples(doc) == set(CORPUS[SENTENCE])
    assert [entity.text for entity in doc.ents] == ["Ann", "Rome"]


@pytest.mark.parametrize("text", MARKED_UP_SENTENCES)
def test_markup_does_not_change_the_training_loss(saved, text):
    nlp = spacy.load(saved)

    def compute_loss(text):
        reference = nlp.make_doc(text)
        ann, rome = text.index("Ann"), text.index("Rome", text.find("/Rome") + 2)
        split_tokens(reference, {ann, ann + 3, rome, rome + 4})
        spans = reference.char_span(ann, ann + 3), reference.char_span(rome, rome + 4)
        reference._.triples = [Triple(spans[1], "lives_in", spans[0])]
        spacy.util.fix_random_seed(0)
        return nlp.get_pipe("triple_extractor").update([Example(nlp.make_doc(text), reference)])

    assert compute_loss(text) == pytest.approx(compute_loss(SENTENCE))
    assert not nlp.get_pipe("triple_extractor").counts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Prof. Ida was born in Graz. Eva left.", Pairing(0, False, True)),
        ("Ida is a chemist. She was born in Graz.", Pairing(1, False, True)),
        ("Ida is a chemist. Eva left. Graz is her birthplace.", Pairing(2, False, False)),
        ("Ida is a chemist. The small town of Graz is quiet.", Pairing(1, False, False)),
        ("# Ida\nShe was born in Graz.", Pairing(1, True, True)),
    ],
)
def test_pairing_is_fitted_to_the_training_triples(blank, text, expected):
    examples = make_examples(blank, {text: [("Ida", "born_in", "Graz")]})
    assert fit_pairing((eg, estimate_pieces(eg.predicted)) for eg in examples) == expected


@pytest.mark.parametrize(
    ("cfg", "expected"),
    [
        ({"overlap": False, "window": 100}, [1, 1, 1, 1]),
        ({"overlap": True, "window": 64}, [2, 1, 1]),
        ({"overlap": True, "window": 100}, [3, 1]),
        ({"overlap": True, "window": 256}, [4]),
    ],
)
def test_windows_of_a_model_without_stored_pairing(blank, cfg, expected):
    doc = blank("Ida sings. In 1990 she left. Eva says she stayed.\n\nHe came.")
    layout = DocLayout(doc, estimate_pieces(doc))
    windows = layout.cut_windows(0, Pairing.from_cfg(cfg), 64, overlap=True)
    tokens = [layout.pieces.tokens[window.start : window.end] for window in windows]
    assert [sum(doc[i].text == "." for i in indices) for indices in tokens] == expected


@pytest.mark.parametrize(
    ("window_size", "expected"),
    [
        (64, ["Ida sings. Ida left Graz. She was tired. Eva lives in Rome. Max won."]),
        (14, ["Ida sings. Ida left Graz. She was tired.", "Eva lives in Rome.", "Max won."]),
        (8, ["Ida sings. Ida left Graz.", "Ida left Graz. She was tired."]),
    ],
)
def test_a_text_longer_than_the_window_is_cut_at_unrelated_sentences(blank, window_size, expected):
    doc = blank("Ida sings. Ida left Graz. She was tired. Eva lives in Rome. Max won.")
    layout = DocLayout(doc, estimate_pieces(doc))
    windows = layout.cut_windows(0, Pairing(3, False, False), window_size, overlap=True)
    assert [doc[window.start : window.end].text for window in windows][: len(expected)] == expected


def test_distant_pairs_and_mentions_across_blocks_are_removed(blank):
    doc = blank("Ida sings. Eva left. Graz\n\nMax")
    ida, eva, graz, graz_max = Mention(0, 1), Mention(3, 4), Mention(6, 7), Mention(6, 8)
    pairs = [(ida, eva), (ida, graz), (graz_max, graz)]
    decoded = Decoded({IndexedTriple(s, 0, o): 1.0 for s, o in pairs}, entities=[ida, graz_max])
    filtered = DocLayout(doc, estimate_pieces(doc)).filter_decoded(decoded, Pairing(1, True, False))
    assert (list(filtered.scores), filtered.entities) == ([IndexedTriple(ida, 0, eva)], [ida])


def test_pairing_is_saved(saved):
    cfg = spacy.load(saved).get_pipe("triple_extractor").cfg
    expected = {"max_distance": 1, "crosses_blocks": False, "requires_anaphor": True}
    assert cfg["pairing"] == expected | {"anaphor_arguments": False}


def test_splitting_tokens_keeps_the_context_of_a_doc(trained):
    ((doc, context),) = trained.pipe([(MARKED_UP_SENTENCES[0], "id-1")], as_tuples=True)
    assert (get_text_triples(doc), context) == (set(CORPUS[SENTENCE]), "id-1")


def test_tokens_of_a_doc_with_transformer_output_are_not_split(trained):
    doc = trained.make_doc(MARKED_UP_SENTENCES[0])
    doc.user_data["._.", "trf_data", None, None] = "indexed by token"
    token_count = len(doc)
    assert (
        get_text_triples(trained(doc)) == {("Ann", "lives_in", "Rome.[1")}
        and len(doc) == token_count
    )
