"""Resolving the arguments of one document to entities, which records store as `entity`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span

from ...data.readers.predictions import Docs, iter_docs_with_ids
from ...doc.names.lexicon import (
    HONORIFICS,
    LEGAL_FORMS,
    NAME_PARTICLES,
    NATIONALITIES,
    ORGANIZATION_WORDS,
    PERSONAL_PRONOUNS,
)
from ...doc.names.parsing import (
    Name,
    fold_name,
    get_acronym,
    normalize_name,
    parse_name,
    split_titles,
)
from ...doc.serialization import Json, to_record
from .anaphors import replace_anaphors
from .entity_types import (
    LOCATION,
    NON_PERSON,
    ORGANIZATION,
    PERSON,
    PROBABLE_PERSON,
    UNKNOWN,
    WORK,
    are_compatible,
    combine_types,
    get_argument_types,
    get_label_type,
)
from .full_names import FullNames
from .markup import remove_markup

_UNLINKED_KB_IDS = ("", "NIL")  # spaCy's entity linker returns NIL when it finds no entry
_POSSESSIVE = re.compile(r"(?<=\w)['’]s$|(?<=s)['’]$")
_SURNAME = re.compile(r"[^\W\d]+(?:[-'’][^\W\d]+)?")
_TRAILING_ACRONYM = re.compile(r"(.+) \(([\w.&]{2,12})\)")
_MAX_NAME_LENGTH = 200
_MAX_SHORT_TEXT_LENGTH = 2000
_CONNECTORS = "|".join(sorted(NAME_PARTICLES | {"of", "for", "&"}))
_NAME_CONTINUATION = re.compile(rf"[.,]?\s+(?:[^\Wa-z]|plc|(?:{_CONNECTORS})\s)|[-'’]\w\w")


class Mention(NamedTuple):
    """An argument, or an entity of `doc.ents`. `label_type` is the coarse type of its label."""

    text: str
    label_type: str
    kb_id: str


def get_kb_id(argument: Json) -> str:
    """Return the argument's `kb_id`, or "" if it is not linked."""
    return "" if argument["kb_id"] in _UNLINKED_KB_IDS else argument["kb_id"]


def is_partial_person_name(name: str, entity_type: str) -> bool:
    """Return whether `name` is a bare surname or given name, with any titles and particles."""
    return entity_type == PERSON and _is_single_name(name)


def is_possible_surname(name: str, entity_type: str) -> bool:
    """Return whether `name` has no type, and the form of a bare surname."""
    return (
        entity_type == UNKNOWN
        and bool(_SURNAME.fullmatch(name))
        and name[0].isupper()
        and name[-1].islower()
    )


@lru_cache(1024)
def _is_single_name(name: str) -> bool:
    *particles, last_word = split_titles(name)[1].lower().split() or [""]
    # In a script without case, such as Chinese, a full name has no spaces.
    return NAME_PARTICLES.issuperset(particles) and last_word != last_word.upper()


def to_resolved_record(doc: Doc, id_: Any) -> Json:
    """Return the `extract` record of `doc`, resolved with the labels and ids of `doc.ents`."""
    record = to_record(doc, id_)
    resolve_record(record, doc)
    return record


def iter_doc_records(docs: Docs) -> Iterator[Json]:
    """Yield the resolved `extract` record of each Doc."""
    return starmap(to_resolved_record, iter_docs_with_ids(docs))


def resolve_record(record: Json, doc: Doc | None = None) -> None:
    """Set `entity` on each argument that has none: its `name`, coarse `type` and `kb_id`.

    Args:
        record: An `extract` record, which is modified.
        doc: The record's Doc, for the entities and clusters that other components found.
    """
    arguments = list_arguments(record)
    if not arguments:
        return
    keys = list(map(_get_key, arguments))
    resolved = _DocumentResolver(record, arguments, keys, doc).resolve_arguments()
    for argument, key in zip(arguments, keys, strict=True):
        argument.setdefault("entity", resolved[key])


def list_arguments(record: Json) -> list[Json]:
    """Return the subject and the object of each triple, interleaved."""
    return [triple[role] for triple in record["triples"] for role in ("subject", "object")]


type _ArgumentKey = tuple[int, int, str, str]


def _get_key(argument: Json) -> _ArgumentKey:
    return argument["start"], argument["end"], argument["label"], argument["kb_id"]


def _serialize_entity(span: Span) -> Json:
    return {
        "text": span.text,
        "start": span.start_char,
        "end": span.end_char,
        "label": get_label_type(span.label_),
        "kb_id": span.id_ if span.kb_id_ in _UNLINKED_KB_IDS else span.kb_id_,
    }


class _DocumentResolver:
    """Applies the rules to the record's plain text. Only `keys` index its source."""

    def __init__(
        self,
        record: Json,
        arguments: list[Json],
        keys: list[_ArgumentKey],
        doc: Doc | None,
    ) -> None:
        spans = [*arguments, *map(_serialize_entity, doc.ents if doc else ())]
        self._text, plain_spans = remove_markup(record["text"], spans)
        plain_arguments = replace_anaphors(record["text"], plain_spans[: len(keys)], doc)
        self._arguments = dict(zip(keys, plain_arguments, strict=True))
        self._entities = {
            (span["start"], span["end"]): Mention(span["text"], span["label"], span["kb_id"])
            for span in plain_spans[len(keys) :]
        }
        self._mentions: dict[_ArgumentKey, Mention] = {}
        self._relation_types: defaultdict[_ArgumentKey, set[str]] = defaultdict(set)
        self._types_by_text: defaultdict[str, set[str]] = defaultdict(set)
        self._text_types: dict[str, str] = {}
        self._related_texts: list[tuple[str, str]] = []
        for triple, subject_key, object_key in zip(
            record["triples"], keys[::2], keys[1::2], strict=True
        ):
            subject_type, object_type = get_argument_types(triple["relation"])
            subject = self._add_argument(subject_key, subject_type)
            object_ = self._add_argument(object_key, object_type)
            # Models often relate a name to its alias in parentheses.
            if not (self._is_enclosed(subject_key) or self._is_enclosed(object_key)):
                self._related_texts.append((subject, object_))

    def resolve_arguments(self) -> dict[_ArgumentKey, Json]:
        entities = {key: self._resolve_mention(key) for key in self._mentions}
        self._share_titles(entities.values())
        self._share_kb_ids(entities)
        return entities

    def _is_enclosed(self, key: _ArgumentKey) -> bool:
        return self._text.endswith(("(", '("', "(“"), 0, self._arguments[key]["start"])

    def _add_argument(self, key: _ArgumentKey, relation_type: str) -> str:
        if (mention := self._mentions.get(key)) is None:
            argument = self._arguments[key]
            if "\n" in (text := argument["text"]) or "\xa0" in text:
                text = " ".join(text.split()) or text
            mention = Mention(text, get_label_type(argument["label"]), get_kb_id(argument))
            if entity := self._entities.get((argument["start"], argument["end"])):
                label_type = mention.label_type or entity.label_type
                mention = Mention(text, label_type, mention.kb_id or entity.kb_id)
            self._mentions[key] = mention
        self._relation_types[key].add(relation_type)
        self._types_by_text[mention.text].add(mention.label_type or relation_type)
        return mention.text

    @cached_property
    def _full_names(self) -> FullNames:
        types = {
            split_titles(text)[1] if (type_ := self._get_text_type(text)) == PERSON else text: type_
            for text in self._types_by_text
            if _can_be_name(text) and not _POSSESSIVE.search(text) and "(" not in text
        }
        offsets = ((argument["start"], argument["end"]) for argument in self._arguments.values())
        return FullNames(self._text, types, offsets)

    @cached_property
    def _related_names(self) -> set[frozenset[tuple[str, ...]]]:
        return {
            frozenset(parse_name(split_titles(text)[1]).words for text in pair)
            for pair in self._related_texts
            if pair[0] != pair[1]
        }

    def _get_text_type(self, text: str) -> str:
        """Return the type on which all arguments with `text` agree, or `UNKNOWN`."""
        if text not in self._text_types:
            self._text_types[text] = self._infer_text_type(text)
        return self._text_types[text]

    def _infer_text_type(self, text: str) -> str:
        types = self._types_by_text[text]
        entity_type = combine_types(types - {PROBABLE_PERSON})
        if PROBABLE_PERSON in types and entity_type in (LOCATION, WORK):
            return UNKNOWN
        if entity_type == UNKNOWN and _can_be_name(text):
            titles, remainder = split_titles(text)
            if parse_name(text).legal_form:
                return ORGANIZATION
            if not HONORIFICS.isdisjoint(titles) or text.lower() in PERSONAL_PRONOUNS:
                return PERSON
            if PROBABLE_PERSON in types and not get_acronym(text):
                if titles and " " not in remainder:  # "General Electric"
                    return UNKNOWN
                return PERSON if " " not in text or parse_name(text).has_person_form else UNKNOWN
        return entity_type or UNKNOWN

    def _get_mention_type(self, key: _ArgumentKey) -> str:
        text, label_type, _ = self._mentions[key]
        if label_type:
            return label_type
        if (entity_type := self._get_text_type(text)) or " " in text:
            return entity_type
        # One word can name several entities of a document, as "Jordan" does.
        types = self._relation_types[key]
        if (relation_type := combine_types(types - {PROBABLE_PERSON})) is None:
            return PERSON if PERSON in types else NON_PERSON
        if relation_type or not _can_be_name(text):
            return relation_type
        words, names = parse_name(text).words, self._full_names
        is_person = words in names.person_names and words not in names.location_names
        is_probable_person = PROBABLE_PERSON in types and not get_acronym(text)
        if is_person or is_probable_person:
            return PERSON
        is_non_person = words in names.non_person_names or text.lower() in NATIONALITIES
        return NON_PERSON if is_non_person else UNKNOWN

    def _resolve_mention(self, key: _ArgumentKey) -> Json:
        name, label_type, kb_id = self._mentions[key]
        entity_type = self._get_mention_type(key)
        # A location has no short form, except an acronym or with an article or a possessive.
        is_complete = entity_type == LOCATION and name.isalpha() and name.istitle()
        if not kb_id and not is_complete and _can_be_name(name):
            name, entity_type = self._find_name(name, entity_type, self._arguments[key]["start"])
        if not label_type and " " in name and entity_type not in (PERSON, UNKNOWN):
            entity_type = NON_PERSON  # a university is the object of both works_for and located_in
        return {"name": name, "type": entity_type, "kb_id": kb_id}

    def _find_name(self, text: str, entity_type: str, start: int) -> tuple[str, str]:
        """Return the fullest name of the entity that `text` mentions, and its type."""
        is_legal_form = text.rstrip(".").lower() in LEGAL_FORMS
        if is_legal_form and (name := self._full_names.get_name_at_suffix(start)):
            return name.text, ORGANIZATION
        text = self._strip_affixes(text, entity_type, start)
        untitled_text = split_titles(text)[1] if entity_type == PERSON else text
        name = parse_name(untitled_text)
        full_name = self._find_full_name(name, entity_type, start)
        # A triple between them, as in "Ford founded_by Henry Ford", shows two entities.
        if full_name and (
            get_acronym(text) or frozenset((name.words, full_name.words)) not in self._related_names
        ):
            return full_name.text, entity_type
        if not is_partial_person_name(text, entity_type):
            return untitled_text, entity_type
        if text == untitled_text and name.words and not self._is_trivial(name):
            text = self._full_names.add_title(name, start)  # the argument can exclude the title
        return text, entity_type

    def _find_full_name(self, name: Name, entity_type: str, start: int) -> Name | None:
        if self._is_trivial(name):
            return None
        return self._full_names.find_full_name(name, entity_type, start)

    def _is_trivial(self, name: Name) -> bool:
        """Return whether `_full_names`, which takes most of a short record's time, is needless."""
        return len(self._text) < _MAX_SHORT_TEXT_LENGTH and _is_isolated(name, self._text)

    def _strip_affixes(self, text: str, entity_type: str, start: int) -> str:
        """Remove an acronym, an article or a possessive that is not part of the name."""
        match = _TRAILING_ACRONYM.fullmatch(text)
        if match and get_acronym(match[2]) in parse_name(match[1]).initials:
            text = match[1]
        if entity_type == WORK:
            return text
        article, _, remainder = text.partition(" ")
        if article in ("the", "The") and remainder[:1].isupper():
            is_in_document = remainder in self._types_by_text or get_acronym(remainder)
            is_organization = entity_type in (ORGANIZATION, NON_PERSON) or (
                remainder.rpartition(" ")[2].lower() in ORGANIZATION_WORDS
            )
            if is_in_document or ((article == "the" or is_organization) and " " in remainder):
                text = remainder
        if (owner := _POSSESSIVE.sub("", text)) != text:  # "McDonald's" is a name by itself
            if owner in self._types_by_text:
                is_owner = are_compatible(entity_type, self._get_text_type(owner))
            else:
                full_name = self._find_full_name(parse_name(owner), entity_type, start)
                is_owner = entity_type == PERSON or full_name is not None
            return owner if is_owner else text
        return text

    def _share_titles(self, entities: Iterable[Json]) -> None:
        """Give "Ruiz" and "Dr Ruiz" one name, if the document has no other person of that name."""
        groups: dict[str, list[Json]] = {}
        for entity in entities:
            if is_partial_person_name(entity["name"], entity["type"]) and not entity["kb_id"]:
                groups.setdefault(split_titles(entity["name"])[1], []).append(entity)
        for surname, group in groups.items():
            name = parse_name(surname)
            if len(group) > 1 and name.words and not self._full_names.has_several_persons(name):
                longest_name = max((entity["name"] for entity in group), key=len)
                for entity in group:
                    entity["name"] = longest_name

    def _share_kb_ids(self, entities: dict[_ArgumentKey, Json]) -> None:
        """Link each unlinked entity whose text or name has one `kb_id` in the document."""
        links: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for mention in (*self._mentions.values(), *self._entities.values()):
            if mention.kb_id:
                links[normalize_name(mention.text)][mention.kb_id] = mention.label_type
        for key, entity in entities.items() if links else ():
            for name in (self._mentions[key].text, entity["name"]):
                if not entity["kb_id"] and len(types := links.get(normalize_name(name), {})) == 1:
                    ((kb_id, label_type),) = types.items()
                    if are_compatible(entity["type"], label_type):
                        entity.update(name=name, kb_id=kb_id)


def _is_isolated(name: Name, text: str) -> bool:
    """Return whether `name` occurs once, as no acronym and no part of a longer name."""
    before, separator, after = text.partition(name.text)
    if not separator or not name.words or get_acronym(name.text) or _NAME_CONTINUATION.match(after):
        return False
    if (len(name.words) == 1 or name.text[0].islower()) and before and not before[-30:].islower():
        return False
    remainder = fold_name(f"{before} {after}")
    return name.words[0] not in remainder and name.words[-1] not in remainder


def _can_be_name(text: str) -> bool:
    """Return whether the rules apply: `text` is capitalized, and does not end in a number."""
    return len(text) <= _MAX_NAME_LENGTH and text != text.lower() and not text[-1].isdigit()
