"""Arguments that are pronouns or descriptions, which a model trained on such gold predicts."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ...doc.coreference.lexicon import is_anaphor
from ...doc.coreference.resolver import find_doc_references, find_references
from ...doc.plain_text import to_plain_text
from ...doc.serialization import Json


def replace_anaphors(text: str, arguments: Sequence[Json], doc: Doc | None) -> Sequence[Json]:
    """Return `arguments`, with the `text`, `start` and `end` of each anaphor's antecedent.

    Args:
        text: The record's text, with any markup.
        arguments: The result of `remove_markup` for the record's arguments. It is not modified.
        doc: The record's Doc, for its language and its coreference clusters.
    """
    if not (doc and doc.spans) and not any(is_anaphor(argument["text"]) for argument in arguments):
        return arguments
    plain_text = to_plain_text(text)
    references = (
        find_doc_references(doc, text, plain_text) if doc else find_references(text, plain_text)
    )
    by_end = {r.end: r for r in references if r.start < r.end and not r.is_ellipsis}
    replaced_arguments = []
    for argument in arguments:
        reference = by_end.get(argument["end"])
        if reference and reference.start <= argument["start"] and len(reference.antecedents) == 1:
            ((start, end),) = reference.antecedents
            argument = argument | {"text": plain_text.text[start:end], "start": start, "end": end}
        replaced_arguments.append(argument)
    return replaced_arguments
