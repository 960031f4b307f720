"""The rules that select the entities of each form of anaphor."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from ..names.lexicon import INSTITUTION_WORDS, is_occupation
from .entities import Entity, get_noun_type
from .lexicon import (
    ADVERBS,
    AGENT_NOUNS,
    AUXILIARIES,
    COMPANY_NOUNS,
    CONJUNCTIONS,
    EMPLOYMENT_VERBS,
    FOUNDING_VERBS,
    LOCATION,
    ORGANIZATION,
    ORGANIZATION_NOUNS,
    ORGANIZATION_VERBS,
    PASSIVE_VERBS,
    PERSON,
    POSITIONS,
    PREPOSITIONS,
    PROFESSIONS,
    PRONOUN_GENDERS,
    UNKNOWN,
    WORK,
)
from .mentions import Form, Mention
from .salience import MAIN_ENTITY_WEIGHT, SUBJECT_WEIGHT, Salience
from .words import NAME, Sentence

_MATCH, _NEUTRAL, _DOUBTFUL, _MISMATCH = 2.0, 1.0, 0.4, 0.0  # the factors of a candidate's salience
_NOUN_MATCH = 4.0
_RIVALED = 0.7  # a subject of unknown gender then ties with an object of the pronoun's gender
_VERB_PREFIXES = ADVERBS | AUXILIARIES | {"been"}
_ORGANIZATION_PREDICATES = ORGANIZATION_VERBS | FOUNDING_VERBS | {"based"}
_ORGANIZATION_GOVERNORS = FOUNDING_VERBS | {"joined", "joins", "joining"}
_ORGANIZATION_POSSESSIONS = POSITIONS | {"headquarters", "offices", "staff", "employees"}
_NON_COMPANY_WORDS = INSTITUTION_WORDS - {"press", "records", "studios", "times", "news", "fund"}
_FRONTED_WORDS = (
    PREPOSITIONS | ADVERBS | PASSIVE_VERBS | FOUNDING_VERBS | CONJUNCTIONS | {"last", "however"}
)
_COMPANY_NOUNS = COMPANY_NOUNS | AGENT_NOUNS
_GENERAL_NOUNS = frozenset({"town", "city", "village", "book", "novel"})
_CLEFT_WORDS = frozenset({"that", "who", "whether", "if"})
_WEATHER_VERBS = frozenset({"rains", "rained", "raining", "snows", "snowed", "snowing"})
_MAX_CLEFT_WORDS = 8


@dataclass(slots=True)
class Clause:
    """A sentence with its mentions, the index of its main verb, and its subject if it has one."""

    sentence: Sentence
    mentions: list[Mention]
    verb_index: int
    subject: Mention | None
    entities: dict[Entity, None] = field(default_factory=dict)  # those resolved so far, in order


@dataclass(slots=True)
class AnaphorResolver:
    """Resolves the anaphors of `clause`, which follows `previous_clause`."""

    salience: Salience
    clause: Clause
    previous_clause: Clause | None

    def resolve_anaphor(self, mention: Mention) -> tuple[Entity, ...]:
        """Return the entities of `mention`, or none if its antecedent is missing or doubtful."""
        if mention.form is Form.PLURAL:
            return self._resolve_plural(mention)
        rules: dict[Form, Callable[[Mention], Entity | None]] = {
            Form.PERSONAL_PRONOUN: self._resolve_personal_pronoun,
            Form.NEUTER_PRONOUN: self._resolve_neuter_pronoun,
            Form.FIRST_PERSON: self._resolve_first_person,
            Form.ADVERB: self._resolve_adverb,
            Form.DESCRIPTION: self._resolve_description,
            Form.ROLE: self._resolve_role,
        }
        entity = rules[mention.form](mention) if mention.form in rules else None
        return (entity,) if entity else ()

    def _resolve_personal_pronoun(self, mention: Mention) -> Entity | None:
        sentence, subject = self.clause.sentence, self.clause.subject
        pronoun = sentence.keys[mention.start]
        gender = PRONOUN_GENDERS[pronoun]
        excluded: tuple[Entity, ...] = ()  # "Ana Ruiz hired her" has two persons
        if subject and pronoun in ("him", "her") and not mention.is_possessive:
            words = " ".join(sentence.keys[subject.end : mention.start])
            is_same_clause = CONJUNCTIONS.isdisjoint(words.rpartition(",")[2].split())
            excluded = subject.entities if is_same_clause else ()
        is_same_block = (
            self.previous_clause and self.previous_clause.sentence.block == sentence.block
        )
        has_rival = is_same_block and any(
            entity.name and entity.probable_gender == gender and entity not in excluded
            for entity in (self.previous_clause or self.clause).entities
        )

        def get_agreement(entity: Entity) -> float:
            if entity in excluded or not _can_be_person(entity):
                return _MISMATCH
            if entity.probable_gender:
                return _MATCH if entity.probable_gender == gender else _MISMATCH
            if entity in self.clause.entities:
                return _MATCH
            if is_same_block and self._is_previous_subject(entity):
                return _RIVALED if has_rival else _MATCH
            return _NEUTRAL if entity.is_person else _DOUBTFUL

        entity = self.salience.select_entity(get_agreement)
        if not entity or any(map(get_agreement, self._list_rivals(entity))):
            return None
        entity.gender, entity.type = gender, PERSON
        return entity

    def _resolve_neuter_pronoun(self, mention: Mention) -> Entity | None:
        sentence, previous_clause = self.clause.sentence, self.previous_clause
        is_organization = _implies_organization(sentence, mention)
        if not is_organization and _is_pleonastic(sentence, mention):
            return None
        entities = _list_things(self.clause)
        is_fronted = not mention.start or sentence.keys[0] in _FRONTED_WORDS
        is_initial = is_fronted and mention.start < self.clause.verb_index
        is_object = sentence.is_verb(mention.start - 1) and not mention.is_possessive
        if not entities and previous_clause and (is_initial or is_object or is_organization):
            subjects = previous_clause.subject.entities if previous_clause.subject else ()
            if subjects or is_organization:
                entities = _list_things(previous_clause)
            # A subject of unknown type, such as "Red Kite", can be a thing too.
            if subjects and subjects[0].type != PERSON and not (subjects[0].is_person and entities):
                entities = list(subjects)
            if len(entities) == 1 and any(
                map(_can_be_organization, self._list_rivals(entities[0]))
            ):
                return None
        if len(entities) == 1 and not (is_organization and entities[0].type == WORK):
            return entities[0]
        return self._select_described("organization") if is_organization else None

    def _resolve_plural(self, mention: Mention) -> tuple[Entity, ...]:
        """Return the only two persons of the previous sentence, or of the last two."""
        previous_clause = self.previous_clause
        if not previous_clause or mention.start >= self.clause.verb_index:
            return ()
        persons = [entity for entity in previous_clause.entities if entity.is_person]
        if mention.end - mention.start > 1 and len(persons) < 2:  # "the couple"
            persons = [entity for entity in self.salience.list_recent(2) if entity.is_person]
        elif not previous_clause.subject:  # "Critics praised Ana and Luis. They"
            return ()
        return tuple(persons) if len(persons) == 2 else ()

    def _resolve_first_person(self, mention: Mention) -> Entity | None:
        """Return the organization that the text is about, if the sentence describes one."""
        is_organization = _implies_organization(self.clause.sentence, mention)
        return self.salience.get_main_entity(ORGANIZATION) if is_organization else None

    def _resolve_adverb(self, mention: Mention) -> Entity | None:
        is_employment = self.clause.sentence.keys[mention.start - 1] in EMPLOYMENT_VERBS
        type_ = ORGANIZATION if is_employment else LOCATION
        for max_distance in (0, 1):
            if entities := [e for e in self.salience.list_recent(max_distance) if e.type == type_]:
                return entities[0] if len(entities) == 1 else None
        return self.salience.get_main_entity(type_)

    def _resolve_description(self, mention: Mention) -> Entity | None:
        sentence = self.clause.sentence
        for other in self.clause.mentions:  # "the Acme team" has its own name
            is_modifier = other.form is Form.NAME and mention.start < other.start < mention.end
            if is_modifier and other.entities[0].type in (ORGANIZATION, PERSON, WORK):
                return None
        noun = sentence.keys[mention.end - 1]
        if sentence.get_key(mention.end) == "," and sentence.get_key(mention.end + 1) == NAME:
            return None
        entity = self._select_described(noun)
        is_inferred = entity and get_noun_type(noun) == ORGANIZATION and noun not in entity.nouns
        rivals = self._list_rivals(entity) if entity and is_inferred else []
        if any(rival.type == UNKNOWN or self._get_noun_agreement(noun, rival) for rival in rivals):
            return None
        if entity and entity.name and get_noun_type(noun) == ORGANIZATION:
            entity.type = entity.type or ORGANIZATION
            self.salience.set_main_entity(entity, MAIN_ENTITY_WEIGHT, replace=True)
        return entity

    def _resolve_role(self, mention: Mention) -> Entity | None:
        """Return the organization of a role, unless the sentence names one."""
        has_organization = any(
            other.form is Form.NAME and other.entities[0].type == ORGANIZATION
            for other in self.clause.mentions
            if other.start < mention.start
        )
        return None if has_organization else self._select_described("organization")

    def _list_rivals(self, entity: Entity) -> list[Entity]:
        """Return the entities that the previous sentence makes as probable as `entity`."""
        previous = self.previous_clause
        is_same_block = previous and previous.sentence.block == self.clause.sentence.block
        if not previous or not is_same_block or entity in self.clause.entities:
            return []
        rivals: list[Entity] = []
        for first, second in pairwise(previous.mentions):  # "Acme and Zorbo signed"
            if first is previous.subject and previous.sentence.keys[first.end : second.start] == [
                "and"
            ]:
                conjuncts = [*first.entities, *second.entities]
                rivals += conjuncts if entity in conjuncts else ()
        if previous.mentions and not self._is_previous_subject(entity):
            last = previous.mentions[-1]
            is_predicate = previous.sentence.get_key(last.start - 1) in ("is", "was")
            # "Its client is Zorbo", "Eva works for Zorbo" and "Police held a man" add an entity.
            is_organization = any(other.type == ORGANIZATION for other in last.entities)
            is_new = last.form is Form.INDEFINITE or (last.form is Form.NAME and is_organization)
            if (last.form is Form.NAME and is_predicate) or (
                is_new and entity not in previous.entities
            ):
                rivals += last.entities
        return [rival for rival in rivals if rival is not entity]

    def _select_described(self, noun: str) -> Entity | None:
        return self.salience.select_entity(partial(self._get_noun_agreement, noun))

    def _get_noun_agreement(self, noun: str, entity: Entity) -> float:
        is_company = noun in AGENT_NOUNS and not entity.is_person
        noun_type = ORGANIZATION if is_company else get_noun_type(noun)
        if entity.type not in (noun_type, UNKNOWN):
            return _MISMATCH
        if noun in entity.nouns:
            return _NOUN_MATCH
        is_recent = self.salience.sentence_index - entity.sentence_index <= 1
        if noun_type == ORGANIZATION:
            return self._get_organization_agreement(noun, entity, is_recent=is_recent)
        if noun_type == PERSON:
            is_profession = noun in PROFESSIONS or is_occupation(noun) or noun.endswith("-year-old")
            is_prominent = is_recent or entity is self.salience.get_main_entity(PERSON)
            is_match = entity.is_person and is_prominent and is_profession
            is_match &= noun not in AGENT_NOUNS and self._is_subject_noun(noun)
            return _DOUBTFUL if is_match else _MISMATCH
        return _NEUTRAL if entity.type and is_recent and noun in _GENERAL_NOUNS else _MISMATCH

    def _get_organization_agreement(self, noun: str, entity: Entity, *, is_recent: bool) -> float:
        """Score an entity that `noun` has not described before."""
        is_topic = entity in self.salience.topics
        is_general = noun in ORGANIZATION_NOUNS or (
            noun in COMPANY_NOUNS and _NON_COMPANY_WORDS.isdisjoint(entity.nouns)
        )
        if entity.type == UNKNOWN:
            is_prominent = is_topic or (self._is_previous_subject(entity) and not entity.is_person)
            return _DOUBTFUL if is_general and is_prominent else _MISMATCH
        if is_general:
            return _NEUTRAL
        # "The brewery" can be an organization that no other specific noun describes.
        is_undescribed = entity.nouns <= _COMPANY_NOUNS and noun not in INSTITUTION_WORDS
        return _NEUTRAL if is_undescribed and (is_topic or is_recent) else _MISMATCH

    def _is_subject_noun(self, noun: str) -> bool:
        subject = self.clause.subject
        return bool(subject and self.clause.sentence.keys[subject.end - 1] == noun)

    def _is_previous_subject(self, entity: Entity) -> bool:
        subject = self.previous_clause and self.previous_clause.subject
        return bool(subject and entity in subject.entities)


def _can_be_person(entity: Entity) -> bool:
    """Accept a name of unknown form and type only if it has been a subject."""
    return entity.is_person or (entity.type == UNKNOWN and entity.salience >= SUBJECT_WEIGHT)


def _can_be_organization(entity: Entity) -> bool:
    return entity.type in (ORGANIZATION, UNKNOWN)


def _list_things(clause: Clause) -> list[Entity]:
    return [entity for entity in clause.entities if entity.type in (ORGANIZATION, WORK)]


def _get_predicate(sentence: Sentence, mention: Mention) -> str:
    return sentence.get_key(sentence.skip_words(mention.end, _VERB_PREFIXES))


def _implies_organization(sentence: Sentence, mention: Mention) -> bool:
    """Return whether a pronoun is used as in "its director", "it employs" or "joined it"."""
    if mention.is_possessive:
        following = sentence.keys[mention.end : mention.end + 3]
        return not _ORGANIZATION_POSSESSIONS.isdisjoint(following)
    return (
        _get_predicate(sentence, mention) in _ORGANIZATION_PREDICATES
        or sentence.get_key(mention.start - 1) in _ORGANIZATION_GOVERNORS
    )


def _is_pleonastic(sentence: Sentence, mention: Mention) -> bool:
    """Return whether "it" is used as in "It rained", "It is said that" or "It was here that"."""
    if _get_predicate(sentence, mention) in _WEATHER_VERBS:
        return True
    following = sentence.keys[mention.end : mention.end + _MAX_CLEFT_WORDS]
    return (
        sentence.get_key(mention.end) in AUXILIARIES
        and _get_predicate(sentence, mention) not in ("a", "an")
        and not _CLEFT_WORDS.isdisjoint(following)
    )
