"""Exclusion from the loss of the triples that are not gold, but not known to be false."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import product

from spacy.tokens import Doc, Span

from ..doc.clusters import get_clusters
from ..doc.partial import find_unaligned_triples, get_candidate_pairs, get_unknown_triples
from ..heads.base import IndexedTriple, Mention, Target, TriplePattern
from ..ml.encoders.base import Window
from .gold_alignment import GoldAlignment


class LossMasker:
    """Adds the ignored and unknown triples of one Doc to the `targets` of its `windows`.

    Args:
        doc: The gold Doc.
        alignment: The alignment of `doc` to `windows`.
        windows: The windows of the predicted Doc.
        targets: The target of each window, with its gold triples. It is modified.
        relation_ids: The index of each relation label.
    """

    def __init__(
        self,
        doc: Doc,
        alignment: GoldAlignment,
        windows: Sequence[Window],
        targets: Sequence[Target],
        relation_ids: Mapping[str, int],
    ) -> None:
        self._doc = doc
        self._alignment = alignment
        self._windows = windows
        self._targets = targets
        self._relation_ids = relation_ids

    def mask_duplicate_mentions(
        self, words: tuple[str, ...], gold_triples: Iterable[IndexedTriple]
    ) -> None:
        """Mask the other mentions of each name: gold without offsets can refer to any of them."""
        triples_by_names = defaultdict(list)
        for triple in gold_triples:
            pair = words[slice(*triple.subject)], words[slice(*triple.object)]
            triples_by_names[pair].append(triple)
        names = {name for pair in triples_by_names for name in pair}
        lengths = sorted({len(name) for name in names})
        for i, window in enumerate(self._windows):
            window_words = words[window.start : window.end]
            occurrences = [
                (Mention(start, start + length), name)
                for length in lengths
                for start in range(len(window_words) - length + 1)
                if (name := window_words[start : start + length]) in names
            ]
            self._mask_equivalent_pairs(i, occurrences, triples_by_names)

    def mask_cluster_pairs(self) -> None:
        """Set `Target.clusters`, and mask the other mention pairs of each cluster triple."""
        clusters = get_clusters(self._doc)
        triples_by_clusters = defaultdict(list)
        for subject_cluster, object_cluster, triple in clusters.triples:
            subject, object_ = map(self._alignment.align_span, (triple.subject, triple.object))
            if subject and object_:
                gold = IndexedTriple(subject, self._relation_ids[triple.relation], object_)
                triples_by_clusters[subject_cluster, object_cluster].append(gold)
        occurrences = defaultdict(list)
        for cluster_index, spans in enumerate(clusters.mentions):
            for mention in filter(None, map(self._alignment.align_span, spans)):
                for i in self._alignment.find_windows(mention):
                    occurrences[i].append((self._shift(mention, i), cluster_index))
        for i, window_occurrences in occurrences.items():
            self._mask_equivalent_pairs(i, window_occurrences, triples_by_clusters)
            self._targets[i].clusters = _map_to_first_mentions(window_occurrences)

    def mask_unlisted_pairs(self) -> None:
        """Mask the entity pairs that a source with one row per pair does not list."""
        pairs = get_candidate_pairs(self._doc, self._alignment.align_span)
        entities = defaultdict(list)
        for mention in sorted(filter(None, pairs.entities)):
            for i in self._alignment.find_windows(mention):
                entities[i].append(mention)
        for i, mentions in entities.items():
            for subject, object_ in product(mentions, repeat=2):
                if pairs.is_unknown(subject, object_):
                    self._mask_pair(i, subject, self._relation_ids.values(), object_)

    def mask_unknown_triples(self) -> None:
        """Mask every triple that an unaligned or unlabeled source triple can refer to."""
        has_missing_argument = False
        unknown = [*get_unknown_triples(self._doc), *find_unaligned_triples(self._doc)]
        for subject_span, label, object_span in unknown:
            subject, object_ = self._align(subject_span), self._align(object_span)
            relations = [i for name, i in self._relation_ids.items() if label in ("", name)]
            mentions = [mention for mention in (subject, object_) if mention]
            has_missing_argument |= len(mentions) < 2
            for mention in mentions:
                for i in self._alignment.find_windows(mention):
                    self._targets[i].ignored_mentions.append(self._shift(mention, i))
            all_windows = range(len(self._windows))
            for i in self._alignment.find_windows(*mentions) if mentions else all_windows:
                if subject and object_:
                    self._mask_pair(i, subject, relations, object_)
                    continue
                s, o = (mention and self._shift(mention, i) for mention in (subject, object_))
                self._targets[i].unknown_triples += [
                    TriplePattern(s, relation, o, self._get_region(i)) for relation in relations
                ]
        if has_missing_argument:
            for i, target in enumerate(self._targets):
                target.unknown_regions.append(self._get_region(i))

    def _mask_equivalent_pairs[K: Hashable](
        self,
        window_index: int,
        occurrences: Sequence[tuple[Mention, K]],
        triples_by_keys: Mapping[tuple[K, K], Sequence[IndexedTriple]],
    ) -> None:
        """Mask each pair of `occurrences` whose two keys have a gold triple."""
        window, target = self._windows[window_index], self._targets[window_index]
        window_triples = set(target.triples)
        target.ignored_mentions.extend(mention for mention, _ in occurrences)
        for (subject, subject_key), (object_, object_key) in product(occurrences, repeat=2):
            for gold_triple in triples_by_keys.get((subject_key, object_key), ()):
                duplicate = IndexedTriple(subject, gold_triple.relation, object_)
                shifted_gold = gold_triple.shift(-window.start)
                target.ignored_triples[duplicate] = (
                    shifted_gold if shifted_gold in window_triples else None
                )

    def _mask_pair(
        self, window_index: int, subject: Mention, relations: Iterable[int], object_: Mention
    ) -> None:
        target = self._targets[window_index]
        subject, object_ = self._shift(subject, window_index), self._shift(object_, window_index)
        target.ignored_mentions += [subject, object_]
        for relation in relations:
            target.ignored_triples.setdefault(IndexedTriple(subject, relation, object_), None)

    def _align(self, span: Span | None) -> Mention | None:
        return None if span is None else self._alignment.align_span(span)

    def _shift(self, mention: Mention, window_index: int) -> Mention:
        return mention.shift(-self._windows[window_index].start)

    def _get_region(self, window_index: int) -> Mention:
        window = self._windows[window_index]
        return Mention(0, window.end - window.start)


def _map_to_first_mentions(occurrences: Iterable[tuple[Mention, int]]) -> dict[Mention, Mention]:
    """Map each mention that has exactly one cluster index to that cluster's first such mention."""
    distinct = sorted(set(occurrences))
    cluster_counts = Counter(mention for mention, _ in distinct)
    first_mentions: dict[int, Mention] = {}
    return {
        mention: first_mentions.setdefault(cluster_index, mention)
        for mention, cluster_index in distinct
        if cluster_counts[mention] == 1
    }
