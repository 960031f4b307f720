"""The templates and argument types that a schema omits, derived from its relation names."""

import re
from dataclasses import replace

from ...data.relation_schema import BUILT_IN_TYPES, RelationSchema, RelationType
from . import english

OTHER_NAME = "name"  # the type of a title, product or event that has no type in the schema
DATE, NUMBER = "date", "number"

_PERSON, _ORGANIZATION, _LOCATION = ((name,) for name in BUILT_IN_TYPES)
_AGENT = _PERSON + _ORGANIZATION
_ANY_NAME = (*BUILT_IN_TYPES, OTHER_NAME)
_NON_PERSON = (*_ORGANIZATION, *_LOCATION, OTHER_NAME)
# The first pattern that matches the whole name gives the types of the subject and the object.
_TYPE_CUES = {
    r"(.* )?(date|year|when)( .*)?|(born|died|founded|published|released) on": (_ANY_NAME, (DATE,)),
    r"(.* )?(age|amount|count|number|population|price|revenue)( .*)?": (_ANY_NAME, (NUMBER,)),
    r"(born|died|grew up|live[sd]?|reside[sd]?) (at|in)|(resident|citizen|native) of"
    r"|(birth|death) ?place|place of (birth|death)|residence": (_PERSON, _LOCATION),
    r"(based|headquartered) in|headquarters( in| location)?": (_ORGANIZATION, _LOCATION),
    r"(located|situated) in|location": (_ORGANIZATION + _LOCATION, _LOCATION),
    r"(founded|established) in": (_NON_PERSON, (*_LOCATION, DATE)),
    r"capital( of)?|borders": (_LOCATION, _LOCATION),
    r"(work(s|ed)?|play(s|ed)?|stud(y|ies|ied)|educated|employed|graduated) (at|by|for|from)"
    r"|(ceo|cfo|cto|chair|chairman|employee) of|employer|alma mater": (_PERSON, _ORGANIZATION),
    r"(co ?)?(founded|founder of)": (_AGENT, _ORGANIZATION),
    r"(co ?)?(founded by|founder)|ceo|cfo|cto": (_ORGANIZATION, _AGENT),
    r"acquire[sd]?( by)?|subsidiary( of)?|merged with": (_ORGANIZATION, _ORGANIZATION),
    r"married( to)?|(spouse|child|sibling|father|mother)( of)?|kill(s|ed)?( by)?": (_PERSON,) * 2,
    r"wrote|writes?|author of|authored|composed": (_PERSON, (OTHER_NAME,)),
    r"(written|composed) by|author": ((OTHER_NAME,), _PERSON),
}
_SUBJECT_PREFIXES = ("company", "loc", "org", "organization", "per", "person")
_STATIVE_PARTICIPLES = ("based", "headquartered", "known", "located", "married", "situated")
_INDEFINITE_NOUNS = ("child", "citizen", "employee", "member", "native", "resident", "subsidiary")
_ROLE = re.compile(r"\{(subject|object)\}|\b(?:the )?(subject|object)\b", re.IGNORECASE)
_SYMMETRY_CUE = re.compile(
    r"\{subject\} and \{object\}|\bwith \{object\}\W*$|\b(adjacent|borders?|competitor|friend"
    r"|married|near|neighbou?rs?|next to|partner|sibling|spouse)\b"
)


def is_symmetric(relation: RelationType) -> bool:
    """Return whether the first template of `relation` holds in both directions."""
    return bool(_SYMMETRY_CUE.search(relation.templates[0]))


def complete_relations(schema: RelationSchema) -> list[RelationType]:
    """Return the relations of `schema`, each with templates, subject types and object types.

    An argument without types accepts the types that the schema adds to the built-in ones, and
    those of the built-in ones that the relation's name suggests.
    """
    custom_types = tuple(name for name in schema.entity_types if name not in BUILT_IN_TYPES)
    relations = []
    for relation in schema.relations.values():
        words = _split_relation_name(relation.name)
        subject_types, object_types = _infer_types(words)
        templates = (_derive_name_template(words), *_derive_description_templates(relation))
        relations.append(
            replace(
                relation,
                subject_types=relation.subject_types or subject_types + custom_types,
                object_types=relation.object_types or object_types + custom_types,
                templates=relation.templates or tuple(dict.fromkeys(templates)),
            )
        )
    return relations


def _split_relation_name(name: str) -> list[str]:
    """Return the words of `name`, without a namespace ("dbo:") or a subject ("OrgBased_In")."""
    words = english.split_name(re.split(r"[:/#]", name.rstrip(":/#"))[-1]) or [name]
    if len(words) > 1 and words[0] in _SUBJECT_PREFIXES and _is_verb(words[1]):
        return words[1:]
    return words


def _is_verb(word: str) -> bool:
    return english.is_past_form(word) or english.is_base_verb(word) or english.has_s_suffix(word)


def _infer_types(words: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    name = re.sub(r"^(is|was|has) (an? |the )?", "", " ".join(words).lower())
    matches = (types for pattern, types in _TYPE_CUES.items() if re.fullmatch(pattern, name))
    subject_types, object_types = next(matches, (_ANY_NAME, _ANY_NAME))
    return subject_types, object_types


def _derive_name_template(words: list[str]) -> str:
    first, last = words[0], words[-1]
    phrase = " ".join(words)
    has_preposition = last in english.PREPOSITIONS
    if first == "has" and len(words) > 1 and not has_preposition:
        return f"{{object}} is the {' '.join(words[1:])} of {{subject}}."
    verb = words[1] if first == "co" and len(words) > 1 else first
    if first in ("is", "was", "has", "can"):
        predicate = phrase
    elif english.is_past_form(verb):
        is_active = verb in english.INTRANSITIVE_PAST_FORMS and last != "by"
        copula = "is" if verb in _STATIVE_PARTICIPLES else "was"
        predicate = phrase if is_active or not has_preposition else f"{copula} {phrase}"
    elif last == "of" and first not in ("part", "consists"):
        predicate = f"is {english.add_article(phrase)}"
        predicate = predicate if first in _INDEFINITE_NOUNS else f"is the {phrase}"
    elif english.is_base_verb(first) and (has_preposition or len(words) == 1):
        predicate = " ".join([english.inflect_present(first), *words[1:]])
    elif english.has_s_suffix(first):
        predicate = phrase
    elif has_preposition:
        predicate = f"is {phrase}"
    else:
        return f"The {phrase} of {{subject}} is {{object}}."
    return f"{{subject}} {predicate} {{object}}."


def _derive_description_templates(relation: RelationType) -> list[str]:
    """Convert a description such as "the subject is employed by the object"."""
    template = _ROLE.sub(
        lambda match: f"{{{(match[1] or match[2]).lower()}}}", relation.description
    )
    if "{subject}" not in template or "{object}" not in template:
        return []
    return [f"{template[0].upper()}{template[1:].rstrip('.')}."]
