import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_jere.graph.evidence_sentences import SentenceFinder
from spacy_jere.graph.filters import create_filter
from spacy_jere.graph.viewer import content, is_page_file, render_records
from spacy_jere.graph.viewer.snippets import MAX_PLAIN_LENGTH, iter_snippet_ranges

from ...support import add_anaphors, make_record
from .support import read_payload

TEXT = "Dr. Ann left. She met **Bo**! 😀 Hi.\n\n# A title。End"
SPANS = st.sets(st.integers(0, len(TEXT)), min_size=2, max_size=2).map(sorted).map(tuple)
FINDER = SentenceFinder()


def list_snippets(page):
    return [text.strip() for _, text, _ in read_payload(page)["snippets"]]


@settings(deadline=None)
@given(st.lists(SPANS, max_size=8))
def test_snippets_partition_the_text_and_contain_each_argument(arguments):
    ranges = list(iter_snippet_ranges(TEXT, arguments, FINDER))
    assert "".join(TEXT[start:end] for start, end, _ in ranges) == TEXT
    for start, end in arguments:
        assert any(r.has_arguments and r.start <= start and end <= r.end for r in ranges)


@pytest.mark.parametrize(
    ("before", "sentence", "after"),
    [
        ("It rained. ", "Prof. Ann denies that Acme Inc. is in Rome.", " It is."),
        ("Secret.[1] ", "**Ann** saw Rome.[2]", " Secret."),
        ("<p>Secret.</p>\n", "<p>Ann saw Rome.</p>", "\n<!-- Secret -->\n<p>Secret.</p>"),
        ("# Secret\n", "- Ann saw Rome", "\n- Secret"),
    ],
)
def test_snippet_is_the_whole_sentence(before, sentence, after):
    record = make_record(1, before + sentence + after, ("Ann", "saw", "Rome", 1))
    assert list_snippets(render_records([record], create_filter(min_score=0.5))) == [sentence]


@pytest.mark.parametrize("word", ["word ", "line\n", "字"])
def test_long_plain_text_is_split(word):
    text = word * 9000
    parts = [text[start:end] for start, end, _ in iter_snippet_ranges(text, [], FINDER)]
    assert "".join(parts) == text
    assert all(len(part) <= MAX_PLAIN_LENGTH and part.endswith(word) for part in parts)


def test_large_input_is_truncated_with_a_note(monkeypatch):
    monkeypatch.setattr(content, "MAX_TRIPLES", 10)
    records = [make_record(i, f"A{i} B{i}", (f"A{i}", "r", f"B{i}", 1)) for i in range(25)]
    page = render_records(records, create_filter())
    assert len(read_payload(page)["facts"]) == 10
    assert page.notes[0].startswith("This page has the first 10 of 25 triples: its limit is 10 ")


def test_min_count_applies_before_truncation(monkeypatch):
    monkeypatch.setattr(content, "MAX_TRIPLES", 3)
    records = [make_record(i, f"A B{i % 9}", ("A", "r", f"B{i % 9}", 1)) for i in range(10)]
    page = render_records(iter(records), create_filter(min_count=2))
    assert [fact for *_, fact in read_payload(page)["triples"]] == [0, 0] and not page.notes


def test_long_text_is_truncated_to_the_limit(monkeypatch):
    monkeypatch.setattr(content, "MAX_PLAIN_CHARACTERS", 9)
    monkeypatch.setattr(content, "MAX_CHARACTERS", 30)
    triples = ("Ann", "met", "Bo", 1), ("Cy", "met", "Di", 1)
    records = [make_record(1, "word " * 9), make_record(2, "Ann met Bo. Cy has met Di.", *triples)]
    page = render_records(records, create_filter())
    assert list_snippets(page) == ["word word", "Ann met Bo."]
    assert "first 1 of 2 triples" in page.notes[0]
    assert page.notes[1] == "Some text without triples is omitted."


@pytest.mark.parametrize("options", [{"relations": ["saw"]}, {"min_score": 0.5}, {"min_count": 2}])
def test_filtered_page_has_only_the_sentences_that_pass(options):
    public, private = ("Ann Lee", "saw", "San Remo", 0.9), ("Bo", "has", "measles", 0.1)
    records = [
        make_record("first", "Ann Lee left. Bo has measles. She saw San Remo.", public, private),
        make_record("second", "Ann Lee saw San Remo.", public),
        make_record("patient-7", "Cy has mumps.", ("Cy", "has", "mumps", 0.1)),
        make_record("patient-8", "Confidential."),
    ]
    excluded_words = ("measles", "mumps", "patient-", "Confidential")
    page = render_records(records, create_filter(**options))
    assert list_snippets(page) == ["Ann Lee left.", "She saw San Remo.", "Ann Lee saw San Remo."]
    assert not any(word in page._repr_html_() for word in excluded_words)
    assert all(word in render_records(records, create_filter()) for word in excluded_words)


@pytest.mark.parametrize(
    ("label", "expected"), [("", ["location", "person"]), ("SINGER", ["SINGER", ""])]
)
def test_types_are_inferred_only_without_labels(label, expected):
    record = make_record(1, "Ann Lee is from Oslo.", (("Ann Lee", label), "born_in", "Oslo", 1))
    types = read_payload(render_records([record], create_filter()))["types"]
    assert [name for name, _ in types] == expected and types[0][1] != types[1][1]


@pytest.mark.parametrize(("padding", "arc_count"), [("", 1), ("word " * 200, 0)])
def test_only_a_short_text_has_arcs(padding, arc_count):
    record = make_record(1, f"Ann saw Rome. {padding}", ("Ann", "saw", "Rome", 1))
    assert render_records([record], create_filter())._repr_html_().count('"arc"') == arc_count


def test_policy_allows_only_hashed_scripts_and_styles():
    policy = re.search('Policy" content="(.*?)"', render_records([], create_filter()))[1]
    assert re.sub("'sha256-.*?'", "HASH", policy) == (
        "default-src 'none'; base-uri 'none'; form-action 'none'; "
        "style-src HASH; script-src HASH HASH"
    )


def test_page_of_an_earlier_version_is_recognized(tmp_path):
    (path := tmp_path / "page.html").write_text(
        "<!doctype html>\n<meta content=\"script-src 'unsafe-inline'\">\n<title>Triples</title>\n"
        '</main>\n<script id="data" type="application/json">{}</script>\n</body>\n</html>'
    )
    assert is_page_file(path)


@pytest.mark.parametrize("options", [{"min_score": 0.5}, {"min_count": 2}])
@pytest.mark.parametrize("anaphor_end", [36, 33])
def test_filtered_page_has_the_statement(options, anaphor_end):
    text = "Ana sings. Acme grew. It rained. She joined the company. It was late."
    record = make_record(1, text, ("Ana", "works_for", "Acme", 1))
    record["triples"][0]["subject"]["anaphor"] = {"start": 33, "end": anaphor_end}
    page = render_records([record, record], create_filter(**options))
    assert list_snippets(page) == ["Ana sings.", "Acme grew.", "She joined the company."] * 2


def test_arc_joins_the_anaphors():
    record = make_record(1, "Ana sings. Acme grew. She joined it.", ("Ana", "works_for", "Acme", 1))
    page = render_records([add_anaphors(record, "She", "it")], create_filter())
    arcs = page._repr_html_().partition("<iframe")[0]
    assert "Ana · works_for → Acme" in arcs and "joined" in arcs and "sings" not in arcs
