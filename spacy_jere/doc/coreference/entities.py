"""The named entities of a text, with the types that their contexts indicate."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ..names.lexicon import (
    HONORIFICS,
    INSTITUTION_WORDS,
    ORGANIZATION_WORDS,
    RELATIVES,
    is_occupation,
)
from ..names.parsing import Name, get_acronym, parse_name
from .lexicon import (
    ADVERBS,
    AGENT_NOUNS,
    ARTICLES,
    AUXILIARIES,
    EMPLOYMENT_VERBS,
    FOUNDING_VERBS,
    GIVEN_NAME_GENDERS,
    LOCATION,
    NOUN_GENDERS,
    NOUN_TYPES,
    ORGANIZATION,
    ORGANIZATION_VERBS,
    PERSON,
    PERSON_VERBS,
    POSITIONS,
    SECTION_WORDS,
    UNKNOWN,
    VERBS,
    WORK,
)
from .references import Offsets
from .words import NAME, Sentence

_WEAK_VOTE, _VOTE, _STRONG_VOTE = 1, 3, 6
_MAX_PHRASE_WORDS = 8
_MAX_HEADING_NAME_WORDS = 3
_ABSTRACT_SUFFIXES = ("ment", "ments", "tion", "tions", "ity", "ities", "ship", "ships", "ism")
_VERB_PREFIXES = ADVERBS | AUXILIARIES | {",", "which", "been"}
_NAME_FOLLOWERS = ("", ",", ".", ";", "(", ")")


@dataclass(eq=False, slots=True)
class Entity:
    """What the text shows about one entity.

    Attributes:
        name: Its first name in the text, or `None` for a person who is only described.
        type: `PERSON`, `ORGANIZATION`, `LOCATION`, `WORK` or `UNKNOWN`.
        gender: `MALE`, `FEMALE` or "".
        nouns: The nouns that name or describe it, such as "bank" or "engineer".
        antecedent: The offsets of the name that its next anaphor refers to.
        salience: The decayed sum of the weights of its mentions, as of `sentence_index`.
        sentence_index: The index of the last sentence that mentions it.
    """

    name: Name | None
    type: str = UNKNOWN
    gender: str = ""
    nouns: set[str] = field(default_factory=set)
    antecedent: Offsets | None = None
    salience: float = 0.0
    sentence_index: int = 0

    @property
    def probable_gender(self) -> str:
        """`gender`, or else the usual gender of its given name, or ""."""
        return self.gender or GIVEN_NAME_GENDERS.get(self.name.words[0] if self.name else "", "")

    @property
    def is_person(self) -> bool:
        """Whether it is a person, or has the form of a person's name and no other type."""
        return self.type == PERSON or (
            not self.type and bool(self.name and self.name.has_person_form)
        )


@lru_cache(4096)
def get_noun_type(key: str) -> str:
    """Return the type of entity that the lowercase noun `key` describes, or `UNKNOWN`."""
    is_person = key not in NOUN_TYPES and (is_occupation(key) or key.endswith("-year-old"))
    return PERSON if is_person else NOUN_TYPES.get(key, UNKNOWN)


def find_entities(text: str, sentences: Sequence[Sentence]) -> dict[int, Entity]:
    """Return the entity of each name, by the name's start offset.

    A sentence's first word is capitalized regardless, so it stays a `NAME` in `sentences` only if
    its context or another occurrence shows that it is one.
    """
    names = [
        (sentence, i, parse_name(text[sentence.starts[i] : sentence.ends[i]]))
        for sentence in sentences
        for i, key in enumerate(sentence.keys)
        if key == NAME
    ]
    name_words = {w for s, i, name in names if not _is_initial(s, i, name) for w in name.words}
    index, entities = _EntityIndex(), {}
    for sentence, i, name in names:
        nouns = list(_iter_describing_nouns(sentence, i))
        votes = Counter(dict(_iter_votes(sentence, i, name)))
        votes.update({get_noun_type(noun): _VOTE + 1 for noun in nouns if noun not in AGENT_NOUNS})
        if not votes and _is_initial(sentence, i, name) and name.words[0] not in name_words:
            sentence.keys[i] = name.words[0]
            continue
        is_relative = not RELATIVES.isdisjoint([*nouns, sentence.get_key(i - 2)])  # "the son of"
        title = sentence.get_key(i - 1)
        title_gender = NOUN_GENDERS.get(title, "") if title in HONORIFICS else ""
        entity = index.add_mention(name, votes, title_gender, is_relative=is_relative)
        entities[sentence.starts[i]] = entity
        entity.nouns.update(nouns)
        entity.gender = next(filter(None, map(NOUN_GENDERS.get, nouns)), entity.gender)
    mention_counts = Counter(entities.values())
    for sentence, i, name in names:
        referent = entities.get(sentence.starts[i])
        is_unconfirmed = referent and not referent.type and mention_counts[referent] == 1
        if is_unconfirmed and _is_section_title(sentence, name, sentences[0], entities):
            sentence.keys[i] = name.words[-1]
    return entities


def _is_section_title(
    sentence: Sentence, name: Name, title: Sentence, entities: Mapping[int, Entity]
) -> bool:
    """Return whether `name` is probably in title case only because `sentence` is a heading."""
    block = sentence.block
    is_line = sentence.keys == [NAME] and not block.item_depth and block.column is None
    if not block.heading_level and not is_line:
        return False
    if len(name.words) > _MAX_HEADING_NAME_WORDS or any(map(_is_common_word, name.words)):
        return True
    topic = entities.get(title.starts[0])
    is_subheading = not block.heading_level or block.heading_level > title.block.heading_level
    is_about_person = bool(topic and topic.is_person and is_subheading)
    return sentence is not title and (len(name.words) == 1 or is_about_person)


def _is_common_word(word: str) -> bool:
    return word in SECTION_WORDS or word in VERBS or word.endswith(_ABSTRACT_SUFFIXES)


def _is_initial(sentence: Sentence, i: int, name: Name) -> bool:
    """Return whether `name` is one word that starts a sentence or a quotation, and no heading."""
    is_first = sentence.get_key(i - 1) in ("", '"', "“") and len(sentence.keys) > 1
    return is_first and len(name.words) == 1 and name.text.istitle() and not name.legal_form


class _EntityIndex:
    """Links each name to an earlier entity that has it as a full name or a short form."""

    def __init__(self) -> None:
        self._by_words: dict[tuple[str, ...], Entity] = {}
        # A value is `None` if the short form is ambiguous.
        self._by_surname: dict[tuple[str, ...], Entity | None] = {}
        self._by_prefix: dict[tuple[str, ...], Entity | None] = {}
        self._votes: defaultdict[Entity, Counter[str]] = defaultdict(Counter)

    def add_mention(
        self, name: Name, votes: Counter[str], title_gender: str, *, is_relative: bool
    ) -> Entity:
        """Return the entity of `name`, whose type now includes the `votes` of this mention."""
        key = (*name.words, name.generation)
        entity = self._by_words.get(key)
        is_short = not entity or len(name.words) == 1
        if is_short and not (votes[LOCATION] or name.legal_form or name.generation):
            entity = self._find_long_form(name, votes) or entity
        if title_gender and entity and entity.probable_gender not in ("", title_gender):
            key = (*key, title_gender)  # "Mr Ruiz" and "Ms Ruiz" are two persons
            entity = self._by_words.get(key)
        is_new = entity is None
        if entity is None:
            entity = self._by_words[key] = Entity(name)
            entity.nouns.update(word for word in name.words[1:] if word in NOUN_TYPES)
            entity.nouns.update(INSTITUTION_WORDS.intersection(name.words))
        totals = self._votes[entity]
        totals.update(votes)
        entity.type = max(totals, key=totals.__getitem__, default=UNKNOWN)
        if is_new and len(name.words) > 1:
            self._add_short_forms(entity, name, is_relative=is_relative)
        return entity

    def _add_short_forms(self, entity: Entity, name: Name, *, is_relative: bool) -> None:
        words = name.words
        short_forms = [words[:1], words[:2]]
        if not entity.is_person:
            short_forms += [(acronym,) for acronym in name.initials]
        elif is_relative and words[-1:] in self._by_surname:
            short_forms = [form for form in short_forms if form not in self._by_prefix]
        else:  # a surname stays with the person whose relative shares it
            _register(self._by_surname, words[-1:], entity)
            short_forms.append((words[0], words[-1]))
        for short_form in short_forms:
            _register(self._by_prefix, short_form, entity)

    def _find_long_form(self, name: Name, votes: Counter[str]) -> Entity | None:
        if name.words in self._by_surname and votes[ORGANIZATION] < _VOTE:
            votes[PERSON] += _VOTE
            return self._by_surname[name.words]
        entity = self._by_prefix.get((get_acronym(name.text),)) or self._by_prefix.get(name.words)
        return entity if entity and entity.type not in (LOCATION, WORK) else None


def _register(
    index: dict[tuple[str, ...], Entity | None], key: tuple[str, ...], entity: Entity
) -> None:
    index[key] = entity if index.get(key, entity) is entity else None


def _iter_votes(sentence: Sentence, i: int, name: Name) -> Iterator[tuple[str, int]]:
    """Yield the types that the name at index `i` and its neighbors indicate, strongest last."""
    has_article = sentence.get_key(i - 1) == "the"
    previous, earlier = (sentence.get_key(i - distance - has_article) for distance in (1, 2))
    following, words = sentence.get_key(i + 1), name.words
    if has_article and len(words) > 1 and previous != "":
        yield ORGANIZATION, _WEAK_VOTE
    if following == "," and sentence.get_key(i + 2) == "which" and len(words) > 1:
        yield ORGANIZATION, _WEAK_VOTE
    is_region = previous == "," and earlier == NAME and following in _NAME_FOLLOWERS
    is_region = is_region and sentence.get_key(i - 3) in ("in", "near")
    if previous in ("in", "near") or (earlier, previous) == ("moved", "to") or is_region:
        yield LOCATION, _VOTE
    if previous == "at" or (previous in ("of", "for", "with") and earlier in POSITIONS):
        yield ORGANIZATION, _WEAK_VOTE
    if previous == "wrote" or (earlier, previous) == ("author", "of"):
        yield WORK, _VOTE
    if words[0] in GIVEN_NAME_GENDERS and not has_article and previous != "in":
        yield PERSON, _VOTE
    verb_index = sentence.skip_words(i + 1, _VERB_PREFIXES)
    verb, auxiliary = sentence.get_key(verb_index), sentence.get_key(verb_index - 1)
    if previous not in ("of", "in", "at", "for", "from", "to"):
        if verb in PERSON_VERBS or verb == "who" or (following == "," and _is_age(sentence, i + 2)):
            yield PERSON, _VOTE
        is_founded = verb in FOUNDING_VERBS and auxiliary in ("was", "were")
        if verb in ORGANIZATION_VERBS or is_founded or verb == "based":
            yield ORGANIZATION, _VOTE if is_founded or verb == "headquartered" else _WEAK_VOTE
    if (
        previous in FOUNDING_VERBS
        or previous in ("joined", "acquired")
        or (earlier, previous) == ("set", "up")
        or (earlier in EMPLOYMENT_VERBS and previous in ("at", "for", "by"))
    ):
        yield ORGANIZATION, _VOTE
    if previous in HONORIFICS:
        yield PERSON, _STRONG_VOTE
    elif name.legal_form or (len(words) > 1 and _has_organization_word(words)):
        yield ORGANIZATION, _STRONG_VOTE


def _has_organization_word(words: tuple[str, ...]) -> bool:
    return not ORGANIZATION_WORDS.isdisjoint(words) or NOUN_TYPES.get(words[-1]) == ORGANIZATION


def _is_age(sentence: Sentence, i: int) -> bool:
    key = sentence.get_key(i)
    return len(key) == 2 and key.isdigit() and sentence.get_key(i + 1) == ","


def _iter_describing_nouns(sentence: Sentence, i: int) -> Iterator[str]:
    """Yield the nouns of the title, appositive or predicate of the name at index `i`."""
    get_key = sentence.get_key
    is_apposed = get_key(i - 1) == "," and get_key(i + 1) in _NAME_FOLLOWERS
    noun = get_key(i - 1 - is_apposed)
    if get_noun_type(noun) and not (is_apposed and get_key(i - 3) == "as"):
        yield noun
    start = i + 1
    if i <= 1 and get_key(start) in ("(", ","):  # "Acme (AG), also called Apex, is a bank"
        copula = next((j for j, key in enumerate(sentence.keys) if key in ("is", "was")), 0)
        start = copula if get_key(copula - 1) in (")", ",") else start
    is_predicate = get_key(start) in ("is", "was") and get_key(start + 1) in ARTICLES
    is_appositive = get_key(start) == ","
    if not (is_predicate or is_appositive) or get_key(i - 1) in ("in", "near"):
        return
    start = end = sentence.skip_words(start + 1, ARTICLES)
    while end < start + _MAX_PHRASE_WORDS and (
        sentence.is_content_word(end) or get_key(end) in (NAME, "and")
    ):
        end += 1
    is_clause = is_appositive and (sentence.is_verb(end) or get_key(end - 1) == NAME)
    nouns = [key for key in sentence.keys[start:end] if get_noun_type(key)]
    if nouns and not is_clause:  # "a bank manager" is a person
        head_type = get_noun_type(nouns[-1])
        is_modifier = head_type == PERSON and get_key(i - 1) in ("of", "at", "for", "from")
        yield from (noun for noun in nouns if get_noun_type(noun) == head_type and not is_modifier)
