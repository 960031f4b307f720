import json

import pytest

from spacy_jere import JereError
from spacy_jere.data.relation_schema import EntityType, RelationType, fill_template, read_schema

FULL_SCHEMA = """\
entities:
  drug: {description: a medicine, terms: drugs.txt}
  dose: {terms: [5 mg, 10]}
relations:
  makes:
    subject: [organization, person]
    object: drug
    description: the subject produces the object
    templates: ["{subject} makes {object}."]
  located_in:
"""


def parse_schema(directory, content, name="schema.yml"):
    (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_schema(directory / name)


def test_every_key_is_read(tmp_path):
    (tmp_path / "drugs.txt").write_bytes(b"\xef\xbb\xbfaspirin\r\n\r\n ibuprofen \r\naspirin")
    schema = parse_schema(tmp_path, FULL_SCHEMA)
    makes = RelationType(
        "makes",
        ("organization", "person"),
        ("drug",),
        "the subject produces the object",
        ("{subject} makes {object}.",),
    )
    assert list(schema.relations.values()) == [makes, RelationType("located_in")]
    assert list(schema.entity_types.values()) == [
        EntityType("drug", "a medicine", ("aspirin", "ibuprofen")),
        EntityType("dose", "", ("5 mg", "10")),
        EntityType("organization"),
        EntityType("person"),
    ]
    assert makes.accepts_types("person", "drug") and not makes.accepts_types("drug", "drug")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("schema.yml", "relations: [on, 𠮷]"),
        ("schema.yml", "- on\n- 𠮷: {}"),
        ("schema.yml", "\ufeffrelations:\r\n  on:\r\n  𠮷: {}\r\n"),
        ("schema.json", json.dumps({"relations": {"on": None, "𠮷": {}}}, indent="\t")),
        ("schema.json", json.dumps(["on", "𠮷"], separators=(",", ":"))),
    ],
)
def test_a_list_of_names_is_a_schema(tmp_path, name, content):
    schema = parse_schema(tmp_path, content, name)
    assert list(schema.relations.values()) == [RelationType("on"), RelationType("𠮷")]
    assert not schema.entity_types


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("relations:\n  a:\n    subjet: person", 3, "Did you mean 'subject'"),
        ("relations:\n  a:\n    subject: Person", 3, "Did you mean 'person'"),
        ("relations:\n  a:\n    templates:\n    - '{subject} is {x}'", 4, "must contain"),
        ("relations:\n  a:\n    templates: {subject} is {object}", 3, "quote any value"),
        ("relations:\n  a:\n  b:\n  a:", 4, "'a' is repeated"),
        ("relations:\n  - a\n  - no_relation", 3, "means no relation"),
        ("relations:\n  - a\n  -", 3, "is empty"),
        ("relations:\n  a: works for", 2, "must be a mapping"),
        ("\nrelations: a, b", 2, "must be a list"),
        ("\nrelations: []", 2, "no relations"),
        ("entities:\n  drug: {terms: missing.txt}", 2, "does not exist"),
        ("relations: &a\n  - *a", 1, "must be a string"),
        ('relations:\n  - "\\ud800"', 2, "lone surrogate"),
        ("relations:\n  - a\x01", 2, "control character"),
        (b"relations:\n  - \xe9", 2, "not UTF-8"),
    ],
)
def test_an_error_names_its_line(tmp_path, content, line, message):
    with pytest.raises(JereError, match=f"schema.yml, line {line}: .*{message}"):
        parse_schema(tmp_path, content)


def test_a_missing_or_empty_file_is_an_error(tmp_path):
    with pytest.raises(JereError, match="is not a file"):
        read_schema(tmp_path / "schema.yml")
    with pytest.raises(JereError, match="is empty"):
        parse_schema(tmp_path, "# nothing")


def test_an_argument_is_not_a_placeholder():
    assert fill_template("{subject} has {object}", "{object}", r"\1") == r"{object} has \1"
