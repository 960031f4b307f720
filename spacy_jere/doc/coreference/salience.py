"""The entities that an anaphor can refer to at one point of a text, and their ranking."""

from collections.abc import Callable
from typing import NamedTuple

from .entities import Entity
from .lexicon import PERSON
from .references import Offsets

SUBJECT_WEIGHT, POSSESSOR_WEIGHT, OTHER_WEIGHT = 3.0, 2.0, 1.0
_DECAY = 0.5  # for each sentence
# The constant salience of a heading's entity, and of the main entity of each type without one
_HEADING_WEIGHT, MAIN_ENTITY_WEIGHT, FIRST_ENTITY_WEIGHT = 1.0, 0.6, 0.15
_MIN_SCORE_RATIO = 1.3  # of the best candidate to the second best
_MAX_SENTENCE_DISTANCE = 8
_MAX_CANDIDATES = 32  # keeps time linear
_MAX_FULL_NAME_DISTANCE = 5000  # in characters; a short form that is closer replaces the full name


class _Topic(NamedTuple):
    level: int
    entity: Entity


class Salience:
    """The recently mentioned entities, and the topics of the enclosing sections.

    Attributes:
        sentence_index: The index of the current sentence, which the caller sets.
    """

    def __init__(self) -> None:
        self.sentence_index = 0
        self._recent: dict[Entity, None] = {}  # in order of their last mention
        self._topics: list[_Topic] = []
        self._main_entities: dict[str, tuple[Entity, float]] = {}  # by type, with weights

    @property
    def topics(self) -> list[Entity]:
        """The entities that the enclosing headings name, innermost first."""
        return [topic.entity for topic in reversed(self._topics)]

    def start_section(self, level: int, entity: Entity | None) -> None:
        """End the sections of `level` and deeper, and start one whose topic is `entity`."""
        while self._topics and self._topics[-1].level >= level:
            self._recent.pop(ended := self._topics.pop().entity, None)
            if ended in self._main_entities.get(ended.type, ()):
                del self._main_entities[ended.type]
        if entity:
            self._topics.append(_Topic(level, entity))

    def get_main_entity(self, type_: str) -> Entity | None:
        """Return the entity of `type_` that a heading names, or else that the text is about."""
        entity, weight = self._main_entities.get(type_, (None, 0.0))
        main_entity = entity if weight == MAIN_ENTITY_WEIGHT else None
        return next((topic for topic in self.topics if topic.type == type_), main_entity)

    def set_main_entity(self, entity: Entity, weight: float, *, replace: bool = False) -> None:
        """Give `entity` a constant salience, unless an entity of its type has at least `weight`."""
        type_ = _get_probable_type(entity)
        if type_ and (replace or weight > self._main_entities.get(type_, (None, 0.0))[1]):
            self._main_entities[type_] = entity, weight

    def add_mention(self, entity: Entity, weight: float, name: Offsets | None = None) -> None:
        """Record a mention in the current sentence. `name` is its offsets if it is a name."""
        is_repeated = entity.sentence_index == self.sentence_index and entity.salience > 0
        entity.salience = self._get_salience(entity) + (OTHER_WEIGHT if is_repeated else weight)
        entity.sentence_index = self.sentence_index
        start, end = entity.antecedent or (0, 0)
        if name and (name[1] - name[0] >= end - start or name[0] - end > _MAX_FULL_NAME_DISTANCE):
            entity.antecedent = name
        self._recent.pop(entity, None)
        self._recent[entity] = None
        if len(self._recent) > _MAX_CANDIDATES:
            del self._recent[next(iter(self._recent))]

    def list_recent(self, max_distance: int) -> list[Entity]:
        """Return the entities of the current and the `max_distance` previous sentences."""
        return [e for e in self._recent if self.sentence_index - e.sentence_index <= max_distance]

    def select_entity(self, get_agreement: Callable[[Entity], float]) -> Entity | None:
        """Return the candidate with the highest salience times agreement, if it leads clearly."""
        scores = {e: self._get_salience(e) for e in self.list_recent(_MAX_SENTENCE_DISTANCE)}
        topics = {_get_probable_type(e): (e, _HEADING_WEIGHT) for _, e in self._topics}
        for entity, weight in (self._main_entities | topics).values():
            # Without a heading, the previous sentence's own order decides between its entities.
            if weight == _HEADING_WEIGHT or self.sentence_index - entity.sentence_index > 1:
                scores[entity] = self._get_salience(entity) + weight
        scores = {entity: score * get_agreement(entity) for entity, score in scores.items()}
        best_score, second_score, *_ = sorted([*scores.values(), 0.0, 0.0], reverse=True)
        is_clear = best_score > _MIN_SCORE_RATIO * second_score
        return max(scores, key=scores.__getitem__) if is_clear else None

    def _get_salience(self, entity: Entity) -> float:
        return entity.salience * _DECAY ** (self.sentence_index - entity.sentence_index)


def _get_probable_type(entity: Entity) -> str:
    return PERSON if entity.is_person else entity.type
