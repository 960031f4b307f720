"""The full names of one document, indexed by their short forms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise

from ...doc.coreference.lexicon import GIVEN_NAME_GENDERS, NOUN_GENDERS
from ...doc.names.lexicon import (
    COMPANY_WORDS,
    FEMALE_TITLES,
    HONORIFICS,
    INSTITUTION_WORDS,
    MALE_TITLES,
    NAME_PARTICLES,
    ORGANIZATION_WORDS,
    OTHER_NAME_WORDS,
    REGION_WORDS,
    RELATIVES,
)
from ...doc.names.occurrences import Occurrence, iter_occurrences
from ...doc.names.parsing import Name, get_acronym, parse_name
from .entity_types import LOCATION, NON_PERSON, ORGANIZATION, PERSON, UNKNOWN, are_compatible

type Words = tuple[str, ...]

_MAX_CANDIDATES = 16  # a short form with more candidates is ambiguous, which keeps time linear
_MAX_NAME_WORDS = 12
_CONTEXT_LENGTH = 40
_MAX_HEADLINE_LENGTH = 120
_LOCATION_PREFIXES = frozenset({"in", "near", "across", "throughout", "moved to", "went to"})
_LOCATION_PREFIXES |= {f"{noun} of" for noun in ("city", "town", "port", "mayor", "native")}
_LOCATION_SUFFIX = re.compile(
    r"(?:,| is| was) (?:an?|the) (?:[a-z-]+ ){0,3}(?:city|town|village|port)\b(?! [a-z]+[rsy]\b)"
)
_NON_PERSON_PREFIXES = frozenset({"the", "at"}) | {
    f"{noun} of" for noun in ("head", "president", "director", "ceo", "founder", "capital", "part")
}
# A verb that a location can hardly have as its predicate, or a possessive
_COMPANY_SUFFIX = re.compile(
    r"""['’]s |["”]\)"""
    r"|\s(?!(?:is|was|has|had|lies|sits|stands|and|or|in|on|to|for|with|as)\s)[a-z]"
    r"|\s(?:is|was|has)(?: \w+)? (?:based|headquartered|located|founded|started|owned|set up)"
)
_OWNER_PREFIXES = frozenset(
    {"subsidiary of", "division of", "unit of", "arm of", "part of", "owned by"}
    | {"parent", "parent,", "parent company", "parent company,"}
    | {"owner", "owner,", "affiliate of", "branch of", "off from", "spin-off of", "spinoff of"}
)
_OWNER_SUFFIX = re.compile(r" (?:subsidiary|division|affiliate|spin-?off)\b(?! of)")
_NON_SUBJECT_PREFIXES = frozenset({"of", "from", "at", "in", "for", "to", "with", "the"})
_PERSON_SUFFIX = re.compile(
    r",? who\b|, \d\d,|\s(?:was born|died|lives|lived|married|studied|graduated|works (?:for|at))\b"
    r"|\s(?:is|was) [^.!?A-Z]{1,100}\.\s{1,4}(?:He|She|His|Her)\b"
)
_PARENTHESIZED_ACRONYM = re.compile(r"\([\"“]?([\w.&]{2,12})[\"”]?\)")


class FullNames:
    """The names in a document's text and arguments, and what their context shows.

    Args:
        text: The document's text.
        argument_types: The coarse type of each argument's name, without titles.
        argument_offsets: The offsets of the arguments.

    Attributes:
        person_names: The names that the context shows to be a person's.
        location_names: The names that the context shows to be a location's.
        non_person_names: The names whose context excludes a person.
    """

    def __init__(
        self,
        text: str,
        argument_types: Mapping[str, str],
        argument_offsets: Iterable[tuple[int, int]],
    ) -> None:
        self.person_names: set[Words] = set()
        self.location_names: set[Words] = set()
        self.non_person_names: set[Words] = set()
        self._company_names: set[Words] = set()
        self._location_offsets: set[int] = set()
        self._text = text
        self._types = {parse_name(name).words: type_ for name, type_ in argument_types.items()}
        self._names_with_article: set[Words] = set()
        self._owner_names: set[Words] = set()
        self._relative_names: set[Words] = set()
        self._shared_surnames: set[str] = set()
        self._titles: defaultdict[Words, set[str]] = defaultdict(set)
        self._titles_by_offset: dict[int, tuple[str, ...]] = {}
        self._by_suffix_offset: dict[int, Name] = {}
        self._first_offsets: dict[Words, int] = {}
        self._persons: defaultdict[Words, dict[Words, Name]] = defaultdict(dict)
        self._organizations: defaultdict[Words, dict[Words, Name]] = defaultdict(dict)
        self._by_words: defaultdict[Words, dict[str, Name]] = defaultdict(dict)
        self._non_persons: dict[Words, Name] = {}
        self._definitions: defaultdict[str, dict[Words, Name]] = defaultdict(dict)

        for name in map(parse_name, argument_types):
            self._add_name(name, can_be_person=True)
        self._add_occurrences(list(iter_occurrences(text)), dict(argument_offsets))
        self._add_definitions()

    def get_name_at_suffix(self, start: int) -> Name | None:
        """Return the name whose legal form begins at the offset `start`, if any."""
        return self._by_suffix_offset.get(start)

    def find_full_name(self, name: Name, entity_type: str, start: int) -> Name | None:
        """Return the only longer name that `name` at the offset `start` can stand for, if any."""
        if not name.words:
            return None
        if entity_type != PERSON and (expansion := self.expand_acronym(name.text)):
            return self._add_legal_form(expansion)
        candidates: list[Name] = []
        if entity_type in (PERSON, UNKNOWN):
            candidates += self._find_persons(name, entity_type, start)
        is_location = len(name.words) == 1 and start in self._location_offsets
        if entity_type in (ORGANIZATION, NON_PERSON, UNKNOWN) and not is_location:
            candidates += self._find_organizations(name, entity_type)
        return candidates[0] if len(candidates) == 1 else None

    def expand_acronym(self, text: str) -> Name | None:
        """Return the name that defines the acronym `text`, or the only one with its initials."""
        acronym = get_acronym(text)
        candidates = self._definitions.get(acronym)
        if not candidates and len(acronym) > 2:
            candidates = self._by_acronym.get(acronym)
        return next(iter(candidates.values())) if candidates and len(candidates) == 1 else None

    def add_title(self, name: Name, start: int) -> str:
        """Return the surname `name`, with its honorific at `start` if several persons share it."""
        title = self._titles_by_offset.get(start, ("",))[-1]
        has_title = title in HONORIFICS and self.has_several_persons(name)
        return f"{title.title()} {name.text}" if has_title else name.text

    def is_shared_surname(self, name: Name) -> bool:
        """Return whether titles or a coordination show that several people have this surname."""
        if name.words[-1] in self._shared_surnames:
            return True
        persons = self._persons.get(name.words, {})
        if len(persons) > _MAX_CANDIDATES:
            return True
        is_relative = name.words in self._relative_names  # "her husband, Mr Ruiz"
        if is_relative and any(person.words[-1:] == name.words for person in persons.values()):
            return True
        full_titles = {t for person in persons.values() for t in self._titles.get(person.words, ())}
        titles = full_titles | self._titles.get(name.words, set())
        if persons and "mrs" in titles - full_titles:  # often the wife of the person who is named
            return True
        return bool(titles & MALE_TITLES and titles & FEMALE_TITLES)

    def has_several_persons(self, name: Name) -> bool:
        """Return whether `name` can stand for more than one person."""
        return self.is_shared_surname(name) or len(self._persons.get(name.words, ())) > 1

    @cached_property
    def _by_acronym(self) -> dict[str, dict[Words, Name]]:
        names: dict[str, dict[Words, Name]] = {}
        for words, name in self._non_persons.items():
            for acronym in name.initials:
                names.setdefault(acronym, {})[words] = name
        return names

    def _add_occurrences(self, occurrences: list[Occurrence], ends: dict[int, int]) -> None:
        text = self._text
        text_start = len(text) - len(text.lstrip())
        headline_end = text.find("\n", text_start, text_start + _MAX_HEADLINE_LENGTH)
        if text[:headline_end].endswith("."):
            headline_end = -1
        starts = {end: start for start, end in ends.items()}
        for start, end, name_text, titles in occurrences:
            name = parse_name(name_text)
            if not name.words:
                continue
            prefix = text[max(start - _CONTEXT_LENGTH, 0) : start]
            previous_words = ("", "", *prefix.lower().split()[-2:])[-2:]
            is_location = not titles and bool(
                _ends_with(previous_words, _LOCATION_PREFIXES) or _LOCATION_SUFFIX.match(text, end)
            )
            if is_location:
                self.location_names.add(name.words)
                self._location_offsets.add(start)
            if len(name.words) == 1 and not titles:
                self._add_word_context(name, previous_words, end, is_location=is_location)
            if name.legal_form:
                self._by_suffix_offset[end - len(name_text.rpartition(" ")[2])] = name
            has_article = not titles and previous_words[-1] == "the"
            if has_article:
                self._names_with_article.add(name.words)
            if _ends_with(previous_words, _OWNER_PREFIXES) or _OWNER_SUFFIX.match(text, end):
                self._owner_names.add(name.words)
            if previous_words[-1].rstrip(",") in RELATIVES:
                self._relative_names.add(name.words)
            if end > headline_end or len(name.words) > 1:
                self._first_offsets.setdefault(name.words, start)
            if titles:
                self._titles[name.words].update(titles)
                self._titles_by_offset[start] = self._titles_by_offset[end - len(name_text)] = (
                    titles
                )
            # In "the head of Acme, who", the person is not Acme.
            if not HONORIFICS.isdisjoint(titles) or (
                previous_words[-1] not in _NON_SUBJECT_PREFIXES and _PERSON_SUFFIX.match(text, end)
            ):
                self.person_names.add(name.words)
            # The model's boundaries are more reliable, as in "Nobel Laureate [Ana Ruiz]".
            has_inner_name = " " in text[starts.get(end, end) : end]
            is_title_case = len(name.words) > 2 and _is_whole_line(text, prefix, end)
            can_be_person = bool(titles) or not (
                is_location
                or is_title_case
                or has_article
                or (ends.get(start, end) < end and self._types.get(name.words[:1]) != PERSON)
            )
            self._add_name(name, can_be_person=can_be_person and not has_inner_name)
        for first, second in pairwise(occurrences):  # "Ana and Luis Ruiz"
            if text[first.end : second.start] in (" and ", " and\n", "\nand "):
                words, other_words = parse_name(first.text).words, parse_name(second.text).words
                is_given_name = len(words) == 1 and self._types.get(words, PERSON) == PERSON
                if is_given_name and len(other_words) > 1 and words not in self._persons:
                    self._shared_surnames.add(other_words[-1])

    def _add_word_context(
        self, name: Name, previous_words: Words, end: int, *, is_location: bool
    ) -> None:
        """Record what shows that the one-word `name` is no surname, or is a company's."""
        has_prefix = _ends_with(previous_words, _NON_PERSON_PREFIXES)
        if is_location or has_prefix or self._text.startswith(", which", end):
            self.non_person_names.add(name.words)
        is_subject = previous_words[-1] not in _NON_SUBJECT_PREFIXES
        if (has_prefix and not is_location) or (
            is_subject and _COMPANY_SUFFIX.match(self._text, end)
        ):
            self._company_names.add(name.words)

    def _add_name(self, name: Name, *, can_be_person: bool) -> None:
        words = name.words
        if not words or len(words) > _MAX_NAME_WORDS:
            return
        self._by_words[words].setdefault(name.legal_form, name)
        if len(words) == 1:
            return
        entity_type = self._types.get(words, UNKNOWN)
        is_person = entity_type == PERSON or (
            entity_type == UNKNOWN and can_be_person and name.has_person_form
        )
        if is_person:
            for key in (words[:1], words[-1:]):
                self._persons[key].setdefault((*words, name.generation), name)
        if entity_type == PERSON:
            return
        if entity_type or not name.has_person_form:
            self._non_persons.setdefault(words, name)
        is_organization = (
            name.legal_form or entity_type == ORGANIZATION or words[-1] in ORGANIZATION_WORDS
        )
        if is_organization and entity_type != LOCATION:
            for length in range(1, len(words)):
                self._organizations[words[:length]].setdefault(words, name)

    def _add_definitions(self) -> None:
        """Index each "long form (LF)", including long forms in lowercase."""
        for match in _PARENTHESIZED_ACRONYM.finditer(self._text):
            if not (acronym := get_acronym(match[1])):
                continue
            words = self._text[max(match.start() - 200, 0) : match.start()].split()
            for length in range(2, min(len(words), _MAX_NAME_WORDS) + 1):
                name = parse_name(" ".join(words[-length:]))
                if acronym in name.initials:
                    self._definitions[acronym].setdefault(name.words, name)
                    break

    def _find_persons(self, name: Name, entity_type: str, start: int) -> list[Name]:
        words = name.words
        candidates = self._persons.get(words[-1:], {})
        if name.legal_form or not candidates:
            return []
        if len(candidates) > _MAX_CANDIDATES:
            return []
        matches = [person for person in candidates.values() if _is_short_form(name, person)]
        # "John Kennedy" and "John F. Kennedy" are one person.
        matches = [m for m in matches if not any(_is_short_form(m, other) for other in matches)]
        if len(words) == 1 and (gender := _get_title_gender(self._titles_by_offset.get(start, ()))):
            matches = [person for person in matches if self._get_gender(person) in (gender, "")]
            is_identified = len(matches) == 1 and self._get_gender(matches[0])
            if is_identified and words not in self._relative_names:
                return matches
        if len(words) == 1 and self.is_shared_surname(name):
            return []
        if len(matches) > 1 and len(words) == 1:
            matches = self._select_introduced(matches, start)
        if len(matches) == 1 and self._is_relative(name, matches[0]):
            return []
        if entity_type == UNKNOWN and len(matches) == 1:
            return matches if self._is_probable_short_form(name, matches[0]) else []
        return matches

    def _get_gender(self, person: Name) -> str:
        """Return the gender that the titles or the given name of `person` indicate, or ""."""
        title_gender = _get_title_gender(self._titles.get(person.words, ()))
        return title_gender or GIVEN_NAME_GENDERS.get(person.words[0], "")

    def _select_introduced(self, persons: list[Name], start: int) -> list[Name]:
        """Return the `persons` that precede `start`, without the relatives of the first one."""
        offsets = {person: self._first_offsets.get(person.words, 0) for person in persons}
        first, *others = sorted(persons, key=offsets.__getitem__)
        others = [p for p in others if offsets[p] < start and p.words not in self._relative_names]
        return [first, *others] if offsets[first] < start else []

    def _is_relative(self, name: Name, person: Name) -> bool:
        """Return whether a kinship term introduces one of two names after the other."""
        later_name = name if self._precedes(person, name) else person
        return name.words[-1] == person.words[-1] and later_name.words in self._relative_names

    def _is_probable_short_form(self, name: Name, person: Name) -> bool:
        """Return whether a name of unknown type is used as the surname of `person` would be."""
        words = name.words
        if words[-1] != person.words[-1] or get_acronym(name.text) or name.text.startswith("The "):
            return False
        if words in self.location_names or words in self._names_with_article:
            return False
        if len(words) > 1:  # only initials may differ: "World Chess Champion" is no person
            return any(len(word) == 1 for word in (*words, *person.words))
        return self._precedes(person, name)

    def _find_organizations(self, name: Name, entity_type: str) -> list[Name]:
        words = name.words
        if words in self._owner_names or self._is_possible_location(name, entity_type):
            return []
        if (legal_name := self._add_legal_form(name)) != name:
            return [legal_name]
        # "Bergen" can be the city that "Bergen Energy" is named after.
        is_doubtful = entity_type != ORGANIZATION and words not in self._company_names
        if name.legal_form or (is_doubtful and len(words) == 1):
            return []
        candidates = self._organizations.get(words, {})
        if len(candidates) != 1 or words[-1] in ORGANIZATION_WORDS:
            return []
        (candidate,) = candidates.values()
        candidate = self._add_legal_form(candidate)
        remainder = set(candidate.words[len(words) :])
        is_generic = remainder <= COMPANY_WORDS or (
            entity_type == ORGANIZATION and len(remainder) == 1 and remainder <= INSTITUTION_WORDS
        )
        is_company = (
            len(words) == 1
            and bool(candidate.legal_form or candidate.words[-1] in COMPANY_WORDS)
            and remainder.isdisjoint(OTHER_NAME_WORDS)
            and remainder.isdisjoint(INSTITUTION_WORDS)
            and remainder.isdisjoint(REGION_WORDS)
        )
        is_match = (
            (is_generic or is_company)
            and are_compatible(entity_type, self._types.get(candidate.words, UNKNOWN))
            and self._precedes(candidate, name)
        )
        return [candidate] if is_match else []

    def _is_possible_location(self, name: Name, entity_type: str) -> bool:
        return entity_type != ORGANIZATION and (
            name.words in self.location_names or self._types.get(name.words) == LOCATION
        )

    def _add_legal_form(self, name: Name) -> Name:
        """Return the name with its complete legal form, if the document has exactly one."""
        variants = self._by_words.get(name.words, {})
        forms = [form for form in variants if form and form.startswith(name.legal_form)]
        forms = [form for form in forms if not any(f.startswith(f"{form} ") for f in forms)]
        return variants[forms[0]] if len(forms) == 1 and forms != [name.legal_form] else name

    def _precedes(self, full_name: Name, name: Name) -> bool:
        """Return whether `full_name` occurs first. "Google Ventures" after "Google" is distinct."""
        offsets = self._first_offsets
        return offsets.get(full_name.words, 0) <= offsets.get(name.words, len(self._text))


def _get_title_gender(titles: Iterable[str]) -> str:
    """Return the gender on which the honorifics in `titles` agree, or ""."""
    genders = {NOUN_GENDERS[t] for t in titles if t in HONORIFICS and t in NOUN_GENDERS}
    return genders.pop() if len(genders) == 1 else ""


def _ends_with(words: Words, phrases: frozenset[str]) -> bool:
    return words[-1] in phrases or " ".join(words) in phrases


def _is_whole_line(text: str, prefix: str, end: int) -> bool:
    return not prefix.rpartition("\n")[2].strip() and text[end : end + 1] in ("\n", "")


def _is_short_form(short: Name, full: Name) -> bool:
    """Return whether `short` is a part of the person's name `full`, or has it with initials."""
    words, full_words = short.words, full.words
    if len(words) == 1 and not short.generation:
        return words[0] in (full_words[0], full_words[-1])
    if words == full_words or short.generation != full.generation or words[-1] != full_words[-1]:
        return False
    if (len(words) == 1 or words[0] in NAME_PARTICLES) and words == full_words[-len(words) :]:
        return True
    remaining = iter(full_words[1:-1])
    return _abbreviates(words[0], full_words[0]) and all(
        any(_abbreviates(word, other) for other in remaining) for word in words[1:-1]
    )


def _abbreviates(word: str, full_word: str) -> bool:
    return word in (full_word, full_word[0])
