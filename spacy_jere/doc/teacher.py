"""The teacher of a Doc whose triples are automatic labels, and not gold."""

from collections.abc import Iterable

from spacy.tokens import Doc
from spacy.util import logger

# Not in the origin's `meta`, which survives a correction in an annotation tool.
_TEACHER_KEY = ("._.", "spacy_jere.teacher", None, None)


def get_teacher(doc: Doc) -> str:
    """Return the name of the teacher that labeled `doc`, or "" if none did."""
    return doc.user_data.get(_TEACHER_KEY, "")  # type: ignore[call-overload]


def set_teacher(doc: Doc, name: str) -> None:
    """Record that the teacher `name` labeled `doc`."""
    doc.user_data[_TEACHER_KEY] = name  # type: ignore[index]


def list_teachers(docs: Iterable[Doc]) -> list[str]:
    """Return the distinct teachers of `docs`, sorted."""
    return sorted(set(map(get_teacher, docs)) - {""})


def warn_of_agreement(docs: Iterable[Doc]) -> None:
    """Warn if a teacher labeled any of `docs`, which are about to be scored as gold."""
    if teachers := ", ".join(list_teachers(docs)):
        logger.warning(
            "The data has a teacher's labels, so the scores are agreement with %s, not accuracy.",
            teachers,
        )
