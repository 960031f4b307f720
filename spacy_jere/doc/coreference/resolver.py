"""Rule-based coreference resolution of an English text, in one pass over its sentences."""

import re
from collections.abc import Iterable, Iterator

from spacy.tokens import Doc

from ..edits import EditedText
from ..names.lexicon import RELATIVES
from .anaphors import AnaphorResolver, Clause
from .blocks import iter_blocks
from .clusters import find_cluster_references
from .entities import Entity, find_entities, get_noun_type
from .fragments import FragmentCompleter
from .lexicon import (
    ARTICLES,
    EMPLOYMENT_VERBS,
    FOUNDING_VERBS,
    LOCATION,
    NOUN_GENDERS,
    ORGANIZATION,
    OTHER_ENTITY_SECTIONS,
    PERSON,
    POSSESSIVE_PRONOUNS,
    PRONOUN_GENDERS,
    WORK,
)
from .mentions import Form, Mention, find_main_verb, find_subject, iter_mentions
from .references import NAME_SLOT, Offsets, Reference
from .salience import (
    FIRST_ENTITY_WEIGHT,
    MAIN_ENTITY_WEIGHT,
    OTHER_WEIGHT,
    POSSESSOR_WEIGHT,
    SUBJECT_WEIGHT,
    Salience,
)
from .words import NAME, POSSESSIVE, Sentence, split_sentences

_POSSIBLE_SENTENCE_BREAK = re.compile(r"""[.!?]["”’')]?\s++\S|\S\s*?\n\s*+\S""")
_MAX_ANTECEDENT_DISTANCE = 20_000  # in characters; storing a triple takes time in its extent
_MAX_SENTENCE_WORDS = 200  # keeps time linear
_MAX_HEADING_WORDS = 8
_TITLE_LEVEL, _UNMARKED_LEVEL = 1, 7


def find_references(source_text: str, plain_text: EditedText) -> list[Reference]:
    """Return the references of an English text, in text order and without overlaps.

    Args:
        source_text: A text with any markup, which shows its headings, lists and tables.
        plain_text: The result of `to_plain_text(source_text)`, which the offsets index.
    """
    sentences = split_sentences(plain_text.text, iter_blocks(source_text, plain_text))
    return _remove_overlaps(_TextResolver(plain_text.text, sentences).iter_references())


def find_doc_references(doc: Doc, text: str, plain_text: EditedText) -> list[Reference]:
    """Do as `find_references` for `doc` and its `text`, but prefer its coreference clusters.

    Without clusters, a text of one sentence or of another language than English has no references.
    """
    has_rules = doc.lang_ == "en" and _POSSIBLE_SENTENCE_BREAK.search(plain_text.text)
    references = find_references(text, plain_text) if has_rules else []
    cluster_references = find_cluster_references(doc, plain_text)
    if cluster_references is None:
        return references
    return _remove_overlaps([*cluster_references, *(r for r in references if r.is_ellipsis)])


def _remove_overlaps(references: Iterable[Reference]) -> list[Reference]:
    disjoint_references: list[Reference] = []
    for reference in sorted(references):
        if not disjoint_references or disjoint_references[-1].end <= reference.start:
            disjoint_references.append(reference)
    return disjoint_references


class _TextResolver:
    def __init__(self, text: str, sentences: list[Sentence]) -> None:
        self._text = text
        self._sentences = [s for s in sentences if 0 < len(s.keys) <= _MAX_SENTENCE_WORDS]
        self._entities = find_entities(text, self._sentences)
        self._salience = Salience()
        self._completer = FragmentCompleter()

    def iter_references(self) -> Iterator[Reference]:
        previous_clause = None
        previous_sentences = [None, *self._sentences]
        following_sentences = [*self._sentences[1:], None]
        for index, sentence in enumerate(self._sentences):
            self._salience.sentence_index = index
            mentions = list(iter_mentions(sentence, self._entities))
            verb_index = find_main_verb(sentence)
            subject = find_subject(sentence, mentions, verb_index)
            clause = Clause(sentence, mentions, verb_index, subject)
            level = _get_heading_level(
                previous_sentences[index], sentence, following_sentences[index]
            )
            if not level and sentence.block.column is None:
                item_level = _UNMARKED_LEVEL + (sentence.block.item_depth or 1)
                self._salience.start_section(item_level, None)  # ends the previous item's subitems
            yield from self._resolve_mentions(clause, previous_clause)
            completion = self._completer.complete_clause(
                clause, previous_clause, self._salience.topics
            )
            if completion:
                start, end, entity, template = completion
                self._salience.add_mention(entity, POSSESSOR_WEIGHT)
                if template.startswith(NAME_SLOT):
                    clause.subject = Mention(Form.ROLE, 0, 0, entities=(entity,))
                for reference in _create_reference(start, end, (entity,), template):
                    yield reference._replace(is_ellipsis=True)
            elif level:
                self._salience.start_section(level, _find_topic(self._text, clause))
            if (level and not completion) or sentence.keys[-1] == ":":
                self._completer.start_list(clause)
            if not level or clause.entities:
                previous_clause = clause

    def _resolve_mentions(self, clause: Clause, previous: Clause | None) -> Iterator[Reference]:
        sentence, salience, subject = clause.sentence, self._salience, clause.subject
        resolver = AnaphorResolver(salience, clause, previous)
        mentions = clause.mentions
        if subject and _has_cataphor(clause, subject):
            mentions = sorted(mentions, key=lambda mention: mention is not subject)
        for mention in mentions:
            if mention.form is not Form.NAME:
                mention.entities = resolver.resolve_anaphor(mention)
                if mention.entities:
                    yield from _create_anaphor_reference(clause, mention)
                elif mention is subject or mention.form is Form.INDEFINITE:
                    mention.entities = _create_unnamed_entity(sentence, mention)
            for entity in mention.entities:
                name = _get_name_offsets(self._text, sentence, mention)
                salience.add_mention(entity, _get_weight(clause, mention, entity), name)
                clause.entities[entity] = None
                if entity.name and mention is subject:
                    salience.set_main_entity(entity, MAIN_ENTITY_WEIGHT)
                elif entity.name and entity.type == ORGANIZATION:
                    salience.set_main_entity(entity, FIRST_ENTITY_WEIGHT)


def _get_heading_level(
    previous: Sentence | None, sentence: Sentence, following: Sentence | None
) -> int:
    """Return the level of a heading or of a list item with subitems, and otherwise 0."""
    block, keys = sentence.block, sentence.keys
    if block.heading_level or not following or block.column is not None:
        return block.heading_level
    if block.item_depth:
        if keys == [NAME] and not following.block.item_depth and not following.block.heading_level:
            is_in_list = previous and previous.block.item_depth
            return 0 if is_in_list else _UNMARKED_LEVEL  # a numbered heading
        has_subitems = following.block.item_depth > block.item_depth
        return _UNMARKED_LEVEL + block.item_depth if has_subitems else 0
    if keys == ["name", ":", NAME]:
        return _UNMARKED_LEVEL - 1
    is_whole_block = (sentence.starts[0], sentence.ends[-1]) == (block.start, block.end)
    is_phrase = len(keys) <= _MAX_HEADING_WORDS and sentence.find_verb() == len(keys)
    if not is_whole_block or not is_phrase or keys[-1] in '.!?"”':
        return 0
    if not previous:
        return _TITLE_LEVEL
    return _UNMARKED_LEVEL if keys[0] == NAME or NAME not in keys else 0


def _find_topic(text: str, clause: Clause) -> Entity | None:
    """Return the entity that a heading starts with, or its only one.

    The topic of a section such as "Subsidiaries" is unnamed, so that fragments get no outer topic.
    """
    heading = text[clause.sentence.starts[0] : clause.sentence.ends[-1]].lower()
    determiner, _, remainder = heading.partition(" ")
    if (remainder if determiner in POSSESSIVE_PRONOUNS else heading) in OTHER_ENTITY_SECTIONS:
        return Entity(None)
    names = [mention for mention in clause.mentions if mention.form is Form.NAME]
    if len(names) > 1 and (names[0] is not clause.subject or "and" in clause.sentence.keys):
        return None
    return names[0].entities[0] if names else None


def _get_name_offsets(text: str, sentence: Sentence, mention: Mention) -> Offsets | None:
    """Return the offsets of a name, with the article of a title such as "The Ferry"."""
    if mention.form is not Form.NAME:
        return None
    i = mention.start
    has_article = mention.entities[0].type == WORK and sentence.get_key(i - 1) == "the"
    first = i - 1 if has_article and text[sentence.starts[i - 1]] == "T" else i
    return sentence.starts[first], sentence.ends[i]


def _has_cataphor(clause: Clause, subject: Mention) -> bool:
    """Return whether a possessive precedes the subject, as in "From her home, Ana Ruiz runs"."""
    first = clause.mentions[0]
    return first.is_possessive and first.form is not Form.NAME and 0 < first.start < subject.start


def _create_unnamed_entity(sentence: Sentence, mention: Mention) -> tuple[Entity, ...]:
    """Return a competitor for the following anaphors, if `mention` is no work."""
    noun = sentence.keys[mention.end - 1]
    if noun in PRONOUN_GENDERS:
        return (Entity(None, PERSON, PRONOUN_GENDERS[noun]),)
    if (type_ := get_noun_type(noun)) in (PERSON, ORGANIZATION, LOCATION):
        return (Entity(None, type_, NOUN_GENDERS.get(noun, ""), {noun}),)
    return ()


def _get_weight(clause: Clause, mention: Mention, entity: Entity) -> float:
    subject, sentence = clause.subject, clause.sentence
    if mention is subject:
        return SUBJECT_WEIGHT
    if not entity.name:
        return OTHER_WEIGHT
    if subject and mention.start == subject.end + 1 and sentence.keys[subject.end] == "and":
        return SUBJECT_WEIGHT
    is_first_person = entity.is_person and not any(other.is_person for other in clause.entities)
    if is_first_person and mention.is_possessive:
        return POSSESSOR_WEIGHT
    if is_first_person and not (subject and subject.start > mention.start):
        return SUBJECT_WEIGHT  # as in "It was founded by Ana Ruiz"
    verb = sentence.get_key(sentence.skip_words(mention.start - 1, ARTICLES, -1))
    is_introduced = verb in FOUNDING_VERBS or verb == "up" or (verb == "by" and not subject)
    return POSSESSOR_WEIGHT if is_introduced else OTHER_WEIGHT


def _create_anaphor_reference(clause: Clause, mention: Mention) -> Iterator[Reference]:
    sentence, template = clause.sentence, NAME_SLOT
    start = sentence.starts[mention.start]
    end = sentence.ends[mention.end - 1] if mention.start < mention.end else start
    if all(entity in clause.entities for entity in mention.entities):
        template = ""
    elif mention.form is Form.ADVERB:
        template = f"{'at' if sentence.keys[mention.start - 1] in EMPLOYMENT_VERBS else 'in'} {{}}"
    elif mention.form is Form.DESCRIPTION:
        if NAME in sentence.keys[mention.start : mention.end]:  # "the Oslo-based firm"
            yield from _create_reference(start, end, mention.entities, "")
            start = end
    elif mention.is_possessive:
        template = "" if _modifies_other_entity(sentence, mention) else f"{NAME_SLOT} {POSSESSIVE}"
    for reference in _create_reference(start, end, mention.entities, template):
        yield reference._replace(is_role=mention.form is Form.ROLE)


def _modifies_other_entity(sentence: Sentence, mention: Mention) -> bool:
    """Return whether "his" precedes a colleague or a firm, whose triples a name would attract."""
    if mention.form is not Form.PERSONAL_PRONOUN:
        return False
    end = mention.end
    while sentence.is_content_word(end):
        end += 1
    noun = next(filter(get_noun_type, reversed(sentence.keys[mention.end : end])), "")
    if get_noun_type(noun) == ORGANIZATION:
        return NAME not in sentence.keys[end : end + 2]
    return get_noun_type(noun) == PERSON and noun not in RELATIVES


def _create_reference(
    start: int, end: int, entities: tuple[Entity, ...], template: str
) -> Iterator[Reference]:
    """Yield the reference, unless one of `entities` is unnamed or its name is too distant."""
    antecedents = tuple(entity.antecedent for entity in entities if entity.antecedent)
    if len(antecedents) == len(entities) and start - min(antecedents)[0] < _MAX_ANTECEDENT_DISTANCE:
        yield Reference(start, end, antecedents, template)
