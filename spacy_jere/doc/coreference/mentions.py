"""The names and anaphors of a sentence, and its grammatical subject."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ..names.lexicon import HONORIFICS, RELATIVES
from .entities import Entity, get_noun_type
from .lexicon import (
    ADVERBS,
    CONTRASTIVE_MODIFIERS,
    COUPLE_NOUNS,
    DETERMINERS,
    EMPLOYMENT_VERBS,
    LOCATION,
    PASSIVE_VERBS,
    PERSON,
    POSSESSIVE_PRONOUNS,
    PREPOSITIONS,
    PRONOUN_GENDERS,
    RESIDENCE_VERBS,
    ROLES,
    SPEECH_VERBS,
)
from .words import NAME, POSSESSIVE, Sentence

_MAX_MODIFIERS = 3
_TITLE_WORDS = HONORIFICS | {",", "is", "was"}
_PREDICATE_MARKERS = ADVERBS | {",", "(", "as", "is", "was", "been", "be", "became", "and", "of"}
_ROLE_MODIFIERS = frozenset(
    """chief executive managing finance financial technical technology operating operations artistic
    general founding current marketing scientific and""".split()  # noqa: SIM905
)


class Form(Enum):
    """The linguistic form of a mention."""

    NAME = auto()
    PERSONAL_PRONOUN = auto()  # he, her
    NEUTER_PRONOUN = auto()  # it, its
    PLURAL = auto()  # they, the couple
    FIRST_PERSON = auto()  # we, our
    ADVERB = auto()  # there, here
    DESCRIPTION = auto()  # the company
    INDEFINITE = auto()  # a spokesman, her father, a rival firm
    ROLE = auto()  # the founder, as in "the founder, Ana Ruiz"


_PRONOUN_FORMS = (
    dict.fromkeys(PRONOUN_GENDERS, Form.PERSONAL_PRONOUN)
    | dict.fromkeys(("it", "its"), Form.NEUTER_PRONOUN)
    | dict.fromkeys(("they", "their"), Form.PLURAL)
    | dict.fromkeys(("we", "our", "us"), Form.FIRST_PERSON)
)


@dataclass(eq=False, slots=True)
class Mention:
    """The words of a sentence from `start` to the exclusive `end`, and their entities if known."""

    form: Form
    start: int
    end: int
    is_possessive: bool = False
    entities: tuple[Entity, ...] = ()


def iter_mentions(sentence: Sentence, entities: Mapping[int, Entity]) -> Iterator[Mention]:
    """Yield the mentions of `sentence`, in the order of their last words."""
    for i, key in enumerate(sentence.keys):
        if key == NAME:
            is_possessive = sentence.get_key(i + 1) == POSSESSIVE
            yield Mention(Form.NAME, i, i + 1, is_possessive, (entities[sentence.starts[i]],))
        elif form := _PRONOUN_FORMS.get(key):
            is_object = key == "her" and not (
                sentence.is_content_word(i + 1) or sentence.get_key(i + 1) == NAME
            )
            if form is not Form.FIRST_PERSON or not sentence.are_quoted[i]:
                yield Mention(form, i, i + 1, key in POSSESSIVE_PRONOUNS and not is_object)
        elif key == "both" and sentence.is_verb(i + 1) and i == 0:
            yield Mention(Form.PLURAL, i, i + 1)
        elif key in ("there", "here"):
            verb = sentence.get_key(i - 1)
            if verb in EMPLOYMENT_VERBS or verb in RESIDENCE_VERBS:
                yield Mention(Form.ADVERB, i, i + 1)
        elif (key in COUPLE_NOUNS or get_noun_type(key)) and (
            mention := _find_role(sentence, i) or _find_description(sentence, i)
        ):
            yield mention


def _find_role(sentence: Sentence, i: int) -> Mention | None:
    """Return the determiner, or the empty range, before a role whose organization is omitted."""
    name_index = sentence.skip_words(i + 1, _TITLE_WORDS)
    if sentence.keys[i] not in ROLES or sentence.get_key(name_index) != NAME:
        return None
    start = sentence.skip_words(i - 1, _ROLE_MODIFIERS | ROLES, -1)
    previous = sentence.get_key(start)
    is_bare = previous in ("", ",", '"', "”", "by", "to") or previous in SPEECH_VERBS
    has_organization = not {"of", "at", "from"}.isdisjoint(sentence.keys[name_index:][:3])
    if (
        has_organization
        or not (is_bare or previous == "the")
        or sentence.get_key(start + 1) == "and"
    ):
        return None
    return Mention(Form.ROLE, start + is_bare, start + 1, is_possessive=True)


def _find_description(sentence: Sentence, i: int) -> Mention | None:
    """Return the noun phrase whose head is at index `i`, unless it contains its own name."""
    get_key, noun = sentence.get_key, sentence.keys[i]
    following = get_key(i + 1)
    is_compound = sentence.is_content_word(i + 1) and get_noun_type(following)
    is_person = get_noun_type(noun) == PERSON
    if following == NAME or is_compound:
        return None
    if is_person and get_key(sentence.skip_words(i + 1, _TITLE_WORDS)) == NAME:
        return None
    start = i - 1
    while start >= i - _MAX_MODIFIERS and (
        sentence.is_content_word(start) or get_key(start) == NAME
    ):
        start -= 1
    determiner = get_key(start)
    is_definite = (
        # A speaker's "this company" is their own, which the text need not have mentioned.
        (determiner == "the" or (determiner == "this" and not sentence.are_quoted[i]))
        and following not in ("of", "that", "where", "for", "behind", "called", "named")
        and CONTRASTIVE_MODIFIERS.isdisjoint(sentence.keys[start:i])
    )
    if noun in COUPLE_NOUNS:
        is_plural = is_definite and sentence.is_verb(sentence.skip_words(i + 1, ADVERBS))
        return Mention(Form.PLURAL, start, i + 1) if is_plural else None
    if is_definite and noun not in RELATIVES:
        return Mention(Form.DESCRIPTION, start, i + 1, following == POSSESSIVE)
    is_predicate = get_key(start - 1) in _PREDICATE_MARKERS or following in ("called", "named")
    is_named = following == "," and get_key(i + 2) == NAME
    if (determiner in DETERMINERS or determiner == POSSESSIVE) and not (is_predicate or is_named):
        return Mention(Form.INDEFINITE, start, i + 1, following == POSSESSIVE)
    return None


def find_main_verb(sentence: Sentence) -> int:
    """Return the index of the first finite verb after any opening participle's phrase."""
    first_key = sentence.keys[0]
    if first_key in PASSIVE_VERBS or sentence.is_verb(0):
        return sentence.find_verb(sentence.keys.index(",")) if "," in sentence.keys else 0
    return sentence.find_verb()


def find_subject(sentence: Sentence, mentions: list[Mention], verb_index: int) -> Mention | None:
    """Return the speaker of a quotation, or else the mention that is the main verb's subject."""
    candidates = []
    for mention in mentions:
        if mention.is_possessive or mention.form is Form.ADVERB:
            continue
        if _is_speaker(sentence, mention):
            return mention
        if mention.end <= verb_index and not _is_in_phrase(sentence, mention, verb_index):
            candidates.append(mention)
    # In "A graduate of Yale, Ana Ruiz is", the description is in apposition.
    return min(candidates, key=lambda mention: mention.form is Form.INDEFINITE, default=None)


def _is_speaker(sentence: Sentence, mention: Mention) -> bool:
    i = mention.start - 1
    while i >= mention.start - 2 * _MAX_MODIFIERS and sentence.is_content_word(i):
        i -= 1
    if sentence.get_key(i) in SPEECH_VERBS and sentence.get_key(i - 1) in ('"', "”", ","):
        return True
    return sentence.get_key(i) in ('"', "”") and sentence.get_key(mention.end) in SPEECH_VERBS


def _is_in_phrase(sentence: Sentence, mention: Mention, verb_index: int) -> bool:
    """Return whether `mention` is a modifier, or the object of a preposition or a participle."""
    if sentence.keys[mention.start] in ("he", "she", "they", "we"):
        return False
    if mention.form is Form.NAME and not mention.entities[0].is_person:  # "The reef of X, Y spans"
        has_unnamed_subject = sentence.keys[0] in DETERMINERS
        if has_unnamed_subject and not PREPOSITIONS.isdisjoint(sentence.keys[: mention.start]):
            return True
    is_before_verb = sentence.skip_words(mention.end, ADVERBS) == verb_index
    if mention.form is Form.NAME and not is_before_verb:
        is_location = mention.entities[0].type == LOCATION and mention.start > 1
        is_compound = sentence.get_key(mention.end) in ("–", "/") and verb_index < len(
            sentence.keys
        )
        if is_location or is_compound or sentence.is_content_word(mention.end):
            return True
    i = sentence.skip_words(mention.start - 1, HONORIFICS, -1)
    previous = sentence.get_key(i - (sentence.get_key(i) == "the"))
    if previous in ("when", "after", "before", "since", "as") and is_before_verb:
        return False
    return previous in PREPOSITIONS or previous.endswith("ing") or sentence.is_verb(i)
