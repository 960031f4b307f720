import cProfile

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_jere.doc.coreference.resolver import find_references
from spacy_jere.doc.coreference.substitution import KeptSentences, make_resolved_doc
from spacy_jere.doc.plain_text import get_source, make_plain_doc, to_plain_text


def resolve_text(doc, tokenizer, kept=KeptSentences.NONE):
    return " ".join(make_resolved_doc(doc, tokenizer, kept).text.split())


@pytest.fixture
def resolve(blank):
    return lambda text: resolve_text(blank(text), blank.tokenizer)


@pytest.mark.parametrize(
    ("context", "sentence", "expected"),
    [
        ("Mara Quell is an engineer.", "She left Enugu.", "Mara Quell left Enugu."),
        ("Mara Quell is an engineer\n", "She left Enugu.", "Mara Quell left Enugu."),
        ("Mara Quell sings.\n\nIt rained.\n\n", "Acme hired her.", "Acme hired Mara Quell."),
        ("Mara Quell sings. Quell acts.", "Her novel sold.", "Mara Quell's novel sold."),
        ("# Mara Quell\n## Civic Causes\n", "She left.", "Mara Quell left."),
        ("Mara Quell sings.", "She said she left.", "Mara Quell said she left."),
        ("Ana Quell met Tom Reed.", "He left.", "Tom Reed left."),
        ("Mr Quell met Dr Okafor.", "She left.", "Okafor left."),
        ("Mara Quell hired Ife Okafor.", "She left.", "Mara Quell left."),
        ("Mara Quell sings.", "Ife Okafor hired her.", "Ife Okafor hired Mara Quell."),
        ('"No," said Ife Okafor of Acme Ltd.', "He left.", "Ife Okafor left."),
        ("Mara Quell is a chemist.", "The chemist left.", "Mara Quell left."),
        ("Mara Quell married Tom Reed.", "The couple left.", "Mara Quell and Tom Reed left."),
        ("Acme Robotics makes arms.", "It is in Oslo.", "Acme Robotics is in Oslo."),
        ("Mara Quell founded Zorbo.", "It is in Oslo.", "Zorbo is in Oslo."),
        ("Acme Robotics grew.", "Eva joined the firm.", "Eva joined Acme Robotics."),
        ("Acme Ltd sued Lunda Bank.", "The bank won.", "Lunda Bank won."),
        ("Zorbo Labs grew.", "The Oslo-based firm won.", "The Oslo-based firm Zorbo Labs won."),
        ("Zorbo Labs grew.", "The founder, Eva Lund, won.", "Zorbo Labs's founder, Eva Lund, won."),
        ("Zorbo Labs grew.", "We are based in Oslo.", "Zorbo Labs are based in Oslo."),
        ("Zorbo Labs grew.", "Eva Lund works there.", "Eva Lund works at Zorbo Labs."),
        ("Song of Salt is a novel.", "Eva Lund wrote it.", "Eva Lund wrote Song of Salt."),
        ("Tom Reed Jr. is the son of Tom Reed Sr. of Leeds.", "He left.", "Tom Reed Jr. left."),
        ("Tom A. Reed sings. Tom Reed acts.", "He left.", "Tom A. Reed left."),
        (
            'Tom founded Zorbo Labs. Bo left. Al sang. "I love this company," said Eva Lund. '
            "She works for Ash & Finch.",
            "The firm won.",
            "Ash & Finch won.",
        ),
        ("# Zorbo Labs\n\n> It's fine.\n\n", "We are based in Oslo.", "Labs are based in Oslo."),
        ("Zorbo Labs grew. Eva Lund went to Lunda College.", "The firm won.", "Zorbo Labs won."),
        ("Ana Ruiz and Tom Reed sing.", "He left.", "Tom Reed left."),
        ("Zorbo Labs and Lunda Bank signed.", "The bank won.", "Lunda Bank won."),
        ("Marfleet is a town.", "Eva Lund lives in the town.", "Eva Lund lives in Marfleet."),
    ],
)
def test_anaphor_is_replaced_by_its_antecedent(resolve, context, sentence, expected):
    assert resolve(f"{context} {sentence}").endswith(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Mara Quell\n\nBorn in Enugu", "Mara Quell was born in Enugu"),
        ("Mara Quell\n\nCareer\n\n- 2004: joined Acme", "Mara Quell joined Acme"),
        ("# Mara Quell\n## Jobs\n- Engineer at Acme", "Mara Quell is engineer at Acme"),
        ("# Mara Quell\n## Books\n- Amber Weather", "Mara Quell wrote Amber Weather"),
        ("Mara Quell's books include:\n- Amber Weather", "Mara Quell wrote Amber Weather"),
        ("# Mara Quell\n- PhD, Lunda College", "Mara Quell studied at Lunda College"),
        ("# Red Kite\n- Founded by Eva Lund", "Red Kite was founded by Eva Lund"),
        ("<h1>Zorbo</h1><p><b>Headquarters:</b> Oslo</p>", "Zorbo is headquartered in Oslo"),
        ("# Zorbo\n- Head office in Oslo", "Zorbo is headquartered in Oslo"),
        ("Name: Ife Okafor\n\nCareer\n\n- Co-founded Zorbo", "Ife Okafor co-founded Zorbo"),
        ("# Zorbo\nCEO: Eva Lund", "The CEO of Zorbo is Eva Lund"),
        ("# Zorbo\n## Staff\n- Eva Lund, cook", "Eva Lund is cook at Zorbo"),
        ("# Eva Lund\n# Tom Reed\n## Life\nLives in Oslo", "Tom Reed lives in Oslo"),
        ("- Eva Lund\n  - Born in Oslo\n- Tom Reed\n  - Born in Rome", "Tom Reed was born in Rome"),
        ("| Name | Born |\n|---|---|\n| Eva Lund | Oslo |", "Eva Lund was born in Oslo"),
        ("<h1>Eva Lund</h1><table><tr><th>Born<td>Oslo</table>", "Eva Lund was born in Oslo"),
    ],
)
def test_fragment_gets_its_topic(resolve, text, expected):
    assert resolve(text).endswith(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Mara Quell said that she left Enugu. Acme grew.",
        "Mara Quell sings. From her home in Taos, Eva Lund runs Acme.",
        "Tom Reed sings. She was born in Enugu.",
        "Ana Ruiz and Eva Lund sing. She was born in Enugu.",
        "Tom Reed sings. A spokesman denied that. He was born in Enugu.",
        "Ana Ruiz hired an architect. The architect was born in Enugu.",
        "Ana Ruiz was hit by a van. The driver lives in Leeds.",
        "Critics praised Ana Ruiz and Tom Reed. They live in Leeds.",
        "Acme Ltd grew. It is said that Eva left.",
        "Acme Ltd grew. The report came. It was in Oslo.",
        "Acme Ltd grew. A rival firm opened. The firm is in Oslo.",
        "Acme Ltd grew. The parent company is in Oslo.",
        "Lunda University grew. The company is in Oslo.",
        'Acme Ltd grew. "We are based in Oslo," said a customer.',
        "# Mara Quell\nBorn in Enugu, Tom Reed was a teacher.",
        "Ife Okafor met Tom Reed. He was born in Enugu.",
        "Tom Reed sings. His colleague Eva Lund was born in Enugu.",
        "# Community Involvement\nShe was born in Enugu.",
        "Zorbo Labs grew. Published in 1950, the report caused a stir.",
        "# Early Life\nBorn in Enugu",
        "# Dr Mara Quell\nHeadquarters: Oslo",
        "# Ana Ruiz and Eva Lund\nBorn in Enugu",
        "Zorbo Labs and Selwyn Marine signed. It is based in Oslo.",
        "Zorbo Labs and Selwyn Marine signed. The company is based in Oslo.",
        "Zorbo Labs grew. It rained. Eva Lund works for Ash & Finch. The firm won.",
        "Peter Lang and Ife Okafor sing. He was born in Enugu.",
        "Zorbo Labs grew. Our customer is Hartwig & Sons. The retailer is based in Oslo.",
        "Ana Ruiz is a judge. Police arrested a woman. She lives in Leeds.",
        "Leeds is a city. Ana Ruiz moved to a village. Tom Reed lives there.",
        "# Acme Ltd\n\n> We are based in Oslo.",
        "<h1>Acme Ltd</h1><blockquote><p>Good.</p><p>We are based in Oslo.</p></blockquote>",
        "# Acme Ltd\n\n'It's good, as we are based in Oslo,' said Tom Reed.",
        '# Acme Ltd\n\n"The arms are good. We are based in Oslo," said Tom Reed.',
        "# Acme Ltd\n## Subsidiaries\n### Zorbo\nHeadquarters: Rome",
        "# Ana Ruiz\n## Further reading\n- Born in Fire (1990)",
    ],
)
def test_local_or_doubtful_anaphor_is_unchanged(blank, text):
    doc = blank(text)
    expected = make_plain_doc(doc, blank.tokenizer).text.split()
    assert resolve_text(doc, blank.tokenizer).split() == expected


def test_inserted_name_has_the_offsets_of_its_antecedent(blank):
    text = "<p><b>Mara</b> Quell sings.</p><p>She left.</p>"
    doc = make_resolved_doc(blank(text), blank.tokenizer, KeptSentences.NONE)
    source = get_source(doc)
    ranges = source.find_token_ranges(text.index("Mara"), text.index(" sings"))
    assert [doc[start:end].text for start, end in ranges] == ["Mara Quell"] * 2


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        (KeptSentences.NONE, "Ida Lund sings. Ida Lund acts. Ida Lund left."),
        (KeptSentences.ADJACENT, "Ida Lund sings. She acts. Ida Lund left. Ida Lund acts."),
        (KeptSentences.ALL, "Ida Lund sings. She acts. She left. Ida Lund acts. Ida Lund left."),
    ],
)
def test_kept_sentences_are_appended(blank, kept, expected):
    doc = blank("Ida Lund sings. She acts. She left.")
    assert resolve_text(doc, blank.tokenizer, kept) == expected


def test_sentence_with_a_role_is_also_read_unchanged(resolve):
    text = "Zorbo Labs grew. The founder, Eva Lund, met Tom Reed."
    assert resolve(text) == f"{text} Zorbo Labs's founder, Eva Lund, met Tom Reed."


def test_titles_separate_the_antecedents_of_one_surname():
    text = "Ms Ruiz sings. Anna Reed left. Ms Ruiz stayed. She acts. Mr Ruiz left. He acts."
    antecedents = [r.antecedents[0][0] for r in find_references(text, to_plain_text(text))]
    assert antecedents == [text.index("Ruiz stayed"), text.index("Ruiz left")]


def test_clusters_replace_the_rules(blank):
    doc = blank("Ana Ruiz hired Dr Eva Lund, a cook. She left. Her book sold. She sang.")
    doc.spans["coref_clusters_1"] = [doc[3:9], doc[10:11], doc[13:14]]
    assert resolve_text(doc, blank.tokenizer).endswith(
        "Eva Lund left. Eva Lund's book sold. She sang."
    )


def test_another_language_needs_clusters():
    nlp = spacy.blank("de")
    doc = nlp("Ana Ruiz singt. Sie wohnt in Graz. She left.")
    assert make_resolved_doc(doc, nlp.tokenizer, KeptSentences.NONE) is doc
    doc.spans["coref_clusters_1"] = [doc[0:2], doc[4:5]]
    assert resolve_text(doc, nlp.tokenizer) == "Ana Ruiz singt. Ana Ruiz wohnt in Graz. She left."


def test_call_count_is_linear_in_the_number_of_entities():
    def count_calls(count):
        names = ("A" + "".join(chr(97 + int(digit)) for digit in str(i)) for i in range(count))
        text = "".join(f"# {name} Ruiz\nShe founded {name} Labs. It grew.\n" for name in names)
        with cProfile.Profile() as profile:
            find_references(text, to_plain_text(text))
        return sum(entry.callcount for entry in profile.getstats())

    assert count_calls(400) < 10 * count_calls(50)


FRAGMENTS = [
    *(
        "Ana Ruiz",
        "Acme Ltd.",
        "She",
        "her",
        "It",
        "the firm",
        "The founder",
        "They",
        "Born",
        "Dr.",
    ),
    *("in", "founded", "Books", "Staff", "CEO", "Headquarters", "1999", "works there", "'s", "Ⅷ"),
    *(".", ",", ":", '"', "(", "|", "-", "\n", "\n\n", "\n# ", "\n- ", "<li>", "<td>", "\t"),
]


@settings(max_examples=400)
@given(
    st.lists(st.tuples(st.sampled_from(FRAGMENTS), st.sampled_from([" ", " ", ""])), max_size=14)
)
def test_any_text_gets_valid_source_offsets(blank, parts):
    doc = blank("Eva Lund sings. " + "".join(map("".join, parts)))
    resolved_doc = make_resolved_doc(doc, blank.tokenizer, KeptSentences.ADJACENT)
    if source := get_source(resolved_doc):
        for token, start, end, segment in zip(
            resolved_doc, source.starts, source.ends, source.segments, strict=True
        ):
            assert segment < 0 or not token.is_alpha or token.text[0] == doc.text[start:end][0]
