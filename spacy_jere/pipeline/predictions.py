"""Conversion of per-window decoder output to the triples and entities of a Doc."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..doc import Triple
from ..doc.extension import AnaphorPair, to_span
from ..doc.plain_text import get_source_anaphor, get_source_offsets
from ..doc.retokenization import split_tokens
from ..doc.sentences import MentionDistances
from ..doc.storage import StoredSpan
from ..heads.base import Decoded, Mention
from ..ml.encoders.base import Pieces, Window
from .schema import LabelSchema

_TRANSFORMER_DATA_KEY = ("._.", "trf_data", None, None)


class DocPrediction(NamedTuple):
    """The predicted triples and entities of one Doc. The Spans can be those of its plain Doc."""

    triples: list[Triple]
    entities: list[Span]


def merge_windows(windows: Sequence[tuple[Window, Decoded]]) -> Decoded:
    """Merge the decoder output of one Doc's windows, converting to Doc-level word indices.

    Each triple keeps its maximum score, and each mention's type probabilities are summed.
    """
    if len(windows) == 1 and not (first := windows[0][0]).start and not first.cuts_end:
        return windows[0][1]
    merged = Decoded()
    for window, decoded in windows:
        for triple, score in decoded.scores.items():
            if window.contains_uncut(triple.subject, triple.object):
                key = triple.shift(window.start)
                merged.scores[key] = max(score, merged.scores.get(key, 0.0))
        uncut_entities = filter(window.contains_uncut, decoded.entities)
        merged.entities += (mention.shift(window.start) for mention in uncut_entities)
        for mention, probabilities in decoded.types.items():
            totals = merged.types.get(
                doc_mention := mention.shift(window.start), [0.0] * len(probabilities)
            )
            merged.types[doc_mention] = [a + b for a, b in zip(totals, probabilities, strict=True)]
    return merged


def make_prediction(
    doc: Doc,
    pieces: Pieces,
    decoded: Decoded,
    schema: LabelSchema,
    candidates: Mapping[Mention, Span],
) -> DocPrediction:
    """Assign entity types, and convert the word ranges in `decoded` to Spans of `doc`.

    A span in `candidates` keeps its label, which also fixes its type if `schema` has that type.
    """
    candidate_types = {
        mention: [float(type_ == span.label_) for type_ in schema.types]
        for mention, span in candidates.items()
        if span.label and span.label_ in schema.type_ids
    }
    scores, types = schema.assign_types(decoded.scores, decoded.types | candidate_types)

    def make_span(mention: Mention) -> Span:
        label = types.get(mention, "")
        if (candidate := candidates.get(mention)) is not None:
            return Span(
                candidate.doc,
                candidate.start,
                candidate.end,
                candidate.label_ or label,
                kb_id=candidate.kb_id_,
            )
        first, last = pieces.tokens.item(mention.start), pieces.tokens.item(mention.end - 1)
        if first < last and doc[last].is_space:  # a block's end, which is encoded as a period
            last = int(pieces.tokens[mention.end - 2])
        return Span(doc, first, last + 1, label)

    mentions = Decoded(scores, entities=[*decoded.entities, *candidates]).mentions
    spans = {mention: make_span(mention) for mention in mentions}
    triples = [
        Triple(spans[subject], schema.relations[relation], spans[object_], score)
        for (subject, relation, object_), score in scores.items()
    ]
    return DocPrediction(triples, list(dict.fromkeys(spans.values())))


def project_prediction(prediction: DocPrediction, doc: Doc) -> DocPrediction:
    """Convert the Spans of a plain Doc in `prediction` to Spans of `doc`, its source.

    A token that joins an entity to markup, such as "Annecy.[1", is split in place. If `doc` has a
    transformer's output, which is indexed by token, the entity is widened to the token instead.
    """
    triples, entities = prediction
    if all(entity.doc is doc for entity in entities):
        return prediction
    stored_spans = {
        span: StoredSpan(*get_source_offsets(span), span.label_, span.kb_id_) for span in entities
    }
    if doc.user_data.get(_TRANSFORMER_DATA_KEY) is None:  # type: ignore[call-overload]
        split_tokens(doc, {offset for s in stored_spans.values() for offset in (s.start, s.end)})
    spans = {span: to_span(doc, stored_span) for span, stored_span in stored_spans.items()}
    return DocPrediction(
        [t._replace(subject=spans[t.subject], object=spans[t.object]) for t in triples],
        list(dict.fromkeys(spans.values())),  # coreference repeats a name
    )


def list_anaphors(prediction: DocPrediction) -> list[AnaphorPair]:
    """Return the source offsets of the anaphors that each triple's arguments have replaced."""
    return [
        (get_source_anaphor(triple.subject), get_source_anaphor(triple.object))
        for triple in prediction.triples
    ]


def select_closest_mentions(doc: Doc, triples: Iterable[Triple]) -> Iterator[Triple]:
    """Deduplicate triples that have equal texts and a common mention, keeping the closest pair.

    Gold without offsets trains the closest pair and masks the loss of the other pairs. The selected
    triple takes their maximum score, so lowering the threshold never lowers a triple's score.
    """
    triples_by_text = defaultdict(list)
    for triple in triples:
        triples_by_text[triple.subject.text, triple.relation, triple.object.text].append(triple)
    distances = MentionDistances(doc)
    for group in triples_by_text.values():
        if len(group) > 1:
            group.sort(
                key=lambda t: (distances.measure_distance(t.subject, t.object), t.subject.start)
            )
        selected: list[Triple] = []
        index_by_subject: dict[int, int] = {}  # mention start -> index in `selected`
        index_by_object: dict[int, int] = {}
        for triple in group:
            i = index_by_subject.get(triple.subject.start, index_by_object.get(triple.object.start))
            if i is None:
                index_by_subject[triple.subject.start] = index_by_object[triple.object.start] = len(
                    selected
                )
                selected.append(triple)
            elif triple.score > selected[i].score:
                selected[i] = selected[i]._replace(score=triple.score)
        yield from selected
