"""List items, fields and table cells whose omitted subject is the topic of a heading or a list."""

from collections.abc import Sequence
from itertools import pairwise

from .anaphors import Clause
from .entities import Entity, get_noun_type
from .lexicon import (
    ACTIVE_VERBS,
    ADVERBS,
    AUXILIARIES,
    DEGREES,
    EMPLOYMENT_VERBS,
    FIELD_MODIFIERS,
    FIELDS,
    FOUNDER_NOUNS,
    FOUNDING_VERBS,
    ORGANIZATION,
    PASSIVE_VERBS,
    PERSON,
    PERSON_VERBS,
    PREPOSITIONS,
    ROLES,
    STAFF_KEYS,
    UNKNOWN,
)
from .mentions import Form
from .references import NAME_SLOT
from .words import NAME, Sentence

# The offsets of the replaced text, the omitted entity, and the template of a `Reference`
type Completion = tuple[int, int, Entity, str]

_MAX_KEY_WORDS = 4
_MAX_ITEM_WORDS = 25
_MAX_AGENT_INDEX = 8
_ORGANIZATION_PARTICIPLES = FOUNDING_VERBS | {"created", "opened", "acquired", "led", "set"}
_LIST_NOUNS = STAFF_KEYS | {key for key in FIELDS if key.endswith("s")}
_LOCATION_KEYS = ("headquarters", "head office", "hq")
_DASHES = frozenset("-–—")
_SEPARATORS = _DASHES | {":", ",", "(", ")"}
_DATE_WORDS = _SEPARATORS | {"since", "from", "to", "in", "present"}


class FragmentCompleter:
    """Completes the sentences of one text, which it must receive in order."""

    def __init__(self) -> None:
        self._list_key = ""  # from the heading or the lead-in of the current list
        self._list_subjects: tuple[Entity, ...] = ()  # from its lead-in
        self._column_keys: dict[int, str] = {}
        self._row_start: Clause | None = None

    def start_list(self, clause: Clause) -> None:
        """Record a heading, or a sentence that ends with a colon."""
        keys = clause.sentence.keys
        key = _get_key(keys)
        nouns = [
            word
            for word in keys
            if word in _LIST_NOUNS and (word, keys[0]) != ("people", "notable")
        ]
        self._list_key = key if key in FIELDS else "".join(nouns[-1:])
        mentions = [m for m in clause.mentions if m is clause.subject or m.is_possessive]
        self._list_subjects = mentions[0].entities if mentions and keys[-1] == ":" else ()

    def complete_clause(
        self, clause: Clause, previous_clause: Clause | None, topics: Sequence[Entity]
    ) -> Completion | None:
        """Return the completion of `clause` if it is a fragment and its subject is known."""
        sentence = clause.sentence
        if sentence.block.heading_level:
            return None
        if sentence.block.column is not None:
            return self._complete_cell(clause, topics)
        self._column_keys.clear()
        if not sentence.block.item_depth and sentence.keys[-1] == ".":
            self._list_subjects = ()
            self._list_key = self._list_key if self._list_key in STAFF_KEYS else ""
        subjects = [*self._list_subjects, *topics]
        if previous_clause and (previous_subject := previous_clause.subject):
            is_same_block = previous_clause.sentence.block == sentence.block
            is_plural = previous_clause.sentence.get_key(previous_subject.end) == "and"
            if (is_same_block or not subjects) and not is_plural:
                subjects[:0] = previous_subject.entities
        return (
            _complete_field(clause, subjects)
            or _complete_predicate(clause, subjects)
            or self._complete_item(clause, subjects)
        )

    def _complete_item(self, clause: Clause, subjects: Sequence[Entity]) -> Completion | None:
        """Complete "The Ferry (1968)" under "Books", or "Ana Ruiz, director" under "Staff"."""
        sentence = clause.sentence
        keys, start = sentence.keys, sentence.starts[0]
        is_item = sentence.block.item_depth or keys[-1] != "."
        if not is_item or start != sentence.block.start or len(keys) > _MAX_ITEM_WORDS:
            return None
        key = "education" if sentence.get_key(_skip_date(sentence)) in DEGREES else self._list_key
        if key in FIELDS:
            is_title = FIELDS[key][1] == "wrote" and sentence.block.item_depth
            if is_title or (NAME in keys and sentence.find_verb() == len(keys)):
                value_index = min(_skip_date(sentence), len(keys) - 1)
                return _create_field_completion(key, subjects, start, clause, value_index)
            return None
        return _complete_position(clause, subjects) if key else None

    def _complete_cell(self, clause: Clause, topics: Sequence[Entity]) -> Completion | None:
        """Complete a cell from its column's key and its row's name, or from its row's key."""
        sentence, column = clause.sentence, clause.sentence.block.column
        key = _get_key(sentence.keys)
        if not column:
            self._row_start = clause
            return None
        if key in FIELDS:
            self._column_keys[column] = key
            return None
        if not self._row_start or sentence.starts[0] != sentence.block.start:
            return None
        key, subjects = _get_key(self._row_start.sentence.keys), topics
        if column in self._column_keys:
            key, subjects = self._column_keys[column], list(self._row_start.entities)
        elif column != 1:
            return None
        return _create_field_completion(key, subjects, sentence.starts[0], clause, 0)


def _get_key(keys: Sequence[str]) -> str:
    words = [key for key in keys[: 2 * _MAX_KEY_WORDS] if key not in FIELD_MODIFIERS]
    return " ".join(words).strip(" :")


def _join_words(keys: Sequence[str]) -> str:
    return " ".join(key.upper() if key in ("ceo", "cfo", "coo", "cto") else key for key in keys)


def _select(subjects: Sequence[Entity], type_: str) -> Entity | None:
    """Return the first of `subjects` that can have `type_`."""
    return next((e for e in subjects if UNKNOWN in (e.type, type_) or e.type == type_), None)


def _skip_date(sentence: Sentence) -> int:
    """Return the index of the first word after a date such as "1998 to 2004:"."""
    i = 0
    while sentence.get_key(i)[:1].isdigit() or sentence.get_key(i) in _DATE_WORDS:
        i += 1
    return i if any(key[:4].isdigit() and len(key) > 3 for key in sentence.keys[:i]) else 0


def _complete_field(clause: Clause, subjects: Sequence[Entity]) -> Completion | None:
    """Complete "Headquarters: Oslo" or "Head office in Oslo"."""
    sentence = clause.sentence
    for i, key in enumerate(sentence.keys[: min(_MAX_KEY_WORDS + 1, len(sentence.keys) - 1)]):
        if key == "in" and _get_key(sentence.keys[:i]) in _LOCATION_KEYS:
            return _create_field_completion("headquarters", subjects, sentence.starts[0], clause, i)
        if key == ":" or key in _DASHES:
            key = _get_key(sentence.keys[:i])
            return _create_field_completion(key, subjects, sentence.starts[0], clause, i + 1)
    return None


def _create_field_completion(
    key: str, subjects: Sequence[Entity], start: int, clause: Clause, value_index: int
) -> Completion | None:
    """Replace the text from the offset `start` to the value with the predicate of `key`."""
    sentence = clause.sentence
    if key in FIELDS and FIELDS[key][1] in ("studied at", "worked for"):  # skip a degree or a role
        names = (m for m in clause.mentions if m.form is Form.NAME and m.start >= value_index)
        starts = (m.start for m in names if m.entities[0].type == ORGANIZATION)
        value_index = next(starts, value_index)
    end = sentence.starts[value_index]
    if key in FOUNDING_VERBS and subjects and subjects[0].type == PERSON:
        return start, end, subjects[0], f"{NAME_SLOT} {key}"
    if key in FIELDS:
        type_, predicate = FIELDS[key]
        if sentence.keys[value_index] in PREPOSITIONS:
            predicate = predicate.rpartition(" ")[0] or predicate
        template = f"{NAME_SLOT} {predicate}"
    elif not ROLES.isdisjoint(key.split()) and NAME not in key:
        type_, template = ORGANIZATION, f"The {_join_words(key.split())} of {NAME_SLOT} is"
    else:
        return None
    entity = _select(subjects, type_)
    return (start, end, entity, template) if entity else None


def _complete_position(clause: Clause, subjects: Sequence[Entity]) -> Completion | None:
    """Complete "Ana Ruiz, head of sales", unless it names an organization."""
    sentence, person, organization = (
        clause.sentence,
        clause.subject,
        _select(subjects, ORGANIZATION),
    )
    if not (organization and person and person.form is Form.NAME and person.entities[0].is_person):
        return None
    start = sentence.skip_words(person.end, _SEPARATORS)
    end = _skip_noun_phrase(sentence, start)
    names = (entity.name for entity in clause.entities if entity.type == ORGANIZATION)
    has_organization = sentence.get_key(end) in (NAME, "at") or any(
        name and len(name.words) > 1 for name in names
    )
    if not person.end < start < end or has_organization:
        return None
    role = sentence.keys[start:end]
    if sentence.get_key(end) == "of" and len(sentence.keys) <= end + 3:  # a department
        end = len(sentence.keys) - (sentence.keys[-1] == ".")
    template = (
        f"is {_join_words(role)} {'at' if FOUNDER_NOUNS.isdisjoint(role) else 'of'} {NAME_SLOT}"
    )
    return sentence.ends[person.start], sentence.ends[end - 1], organization, template


def _skip_noun_phrase(sentence: Sentence, index: int) -> int:
    while sentence.is_content_word(index) or sentence.get_key(index) in ("and", "&"):
        index += 1
    return index


def _complete_predicate(clause: Clause, subjects: Sequence[Entity]) -> Completion | None:
    """Complete "Born in Enugu", "2004: joined Acme" or "Engineer at Acme"."""
    sentence, keys = clause.sentence, clause.sentence.keys
    first = _skip_date(sentence)
    i = sentence.skip_words(first, ADVERBS)
    if i + 1 >= len(keys) or keys[-1] == "?" or _has_main_clause(clause, i):
        return None
    if keys[i] in PASSIVE_VERBS or keys[i] in ACTIVE_VERBS:
        end, (type_, auxiliary) = i + 1, _analyze_verb(keys[i:])
    else:
        end, type_, auxiliary = _skip_noun_phrase(sentence, i), PERSON, "is"
        is_position = end > i and get_noun_type(keys[end - 1]) == PERSON
        has_organization = (
            sentence.get_key(end) in ("at", "of", "with", "for", ",") and NAME in keys
        )
        has_person = any(entity.type == PERSON and entity.name for entity in clause.entities)
        if (
            not is_position
            or not has_organization
            or has_person
            or sentence.find_verb() < len(keys)
        ):
            return None
    entity = _select(subjects, type_)
    template = f"{NAME_SLOT} {auxiliary} {_join_words(keys[first:end])}"
    return (sentence.starts[0], sentence.ends[end - 1], entity, template) if entity else None


def _has_main_clause(clause: Clause, start: int) -> bool:
    """Return whether a clause follows the word at `start`, as in "Born in Enugu, she left"."""
    keys, verb_index = clause.sentence.keys, clause.verb_index
    if not start < verb_index < len(keys):
        return False
    has_subject = bool(clause.subject and clause.subject.start > start)
    return (
        has_subject
        or keys[verb_index] in AUXILIARIES
        or (",", "the") in pairwise(keys[:verb_index])
    )


def _analyze_verb(keys: Sequence[str]) -> tuple[str, str]:
    """Return the type of the omitted subject of the verb `keys[0]`, and its omitted auxiliary."""
    verb, following = keys[:2]
    is_passive = "by" in keys[:_MAX_AGENT_INDEX] or following in PREPOSITIONS or following.isdigit()
    if verb == "headquartered" or (verb in _ORGANIZATION_PARTICIPLES and is_passive):
        return ORGANIZATION, "was"
    is_personal = verb in PERSON_VERBS or verb in EMPLOYMENT_VERBS or verb in FOUNDING_VERBS
    return PERSON if is_personal else UNKNOWN, "was" if verb in PASSIVE_VERBS else ""
