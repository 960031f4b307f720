import pytest

from spacy_jere.data.relation_schema import EntityType, RelationSchema, RelationType
from spacy_jere.inference.labeling.templates import complete_relations


def complete_relation(name, entity_types=(), **fields):
    types = {type_name: EntityType(type_name) for type_name in entity_types}
    return complete_relations(RelationSchema({name: RelationType(name, **fields)}, types))[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("works_for", "S works for O."),
        ("WORKS_AT", "S works at O."),
        ("Work_For", "S works for O."),
        ("founded", "S founded O."),
        ("born_in", "S was born in O."),
        ("studied_at", "S studied at O."),
        ("acquired by", "S was acquired by O."),
        ("OrgBased_In", "S is based in O."),
        ("CEO_of", "S is the CEO of O."),
        ("member_of", "S is a member of O."),
        ("part_of", "S is part of O."),
        ("is_allergic_to", "S is allergic to O."),
        ("treats", "S treats O."),
        ("headquarters", "The headquarters of S is O."),
        ("dbo:birthPlace", "The birth place of S is O."),
        ("has_child", "O is the child of S."),
        ("->", "The -> of S is O."),
    ],
)
def test_a_name_gives_a_template(name, expected):
    (template,) = complete_relation(name).templates
    assert template.format(subject="S", object="O") == expected


def test_a_description_with_both_roles_adds_a_template():
    relation = complete_relation("employer", description="the subject is paid by the object")
    assert relation.templates[1:] == ("{subject} is paid by {object}.",)
    assert len(complete_relation("employer", description="who pays the subject").templates) == 1


def test_explicit_templates_and_types_are_kept():
    fields = {"templates": ("{object}: {subject}",), "object_types": ("person",)}
    relation = complete_relation("born_in", **fields)
    assert (relation.templates, relation.object_types) == tuple(fields.values())


def test_a_name_restricts_only_the_built_in_types():
    assert complete_relation("works_for", ["team"]).object_types == ("organization", "team")
    assert complete_relation("date_of_birth").object_types == ("date",)
    assert complete_relation("likes").object_types == ("person", "organization", "location", "name")
