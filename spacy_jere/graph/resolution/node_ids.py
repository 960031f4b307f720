"""Joining the entities of all documents into nodes.

Whether two entities are one node can depend on later documents. So each argument first gets a
group id, and `NodeResolver.compute_node_ids` maps groups to nodes after the last record.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import blake2b

from ...doc.coreference.lexicon import is_anaphor
from ...doc.names.lexicon import LEGAL_FORMS
from ...doc.names.parsing import fold_name, normalize_name, parse_name
from ...doc.serialization import Json
from .aliases import Aliases, load_aliases
from .document import (
    get_kb_id,
    is_partial_person_name,
    is_possible_surname,
    list_arguments,
    resolve_record,
)
from .entity_types import LOCATION, NON_PERSON, ORGANIZATION, PERSON, UNKNOWN, WORK, are_compatible
from .markup import remove_markup

NAME_PREFIX, KB_PREFIX = "name:", "kb:"
# A group id is a node id, then optionally a tab and a qualifier: a type, `_TABLE`, or `_DOCUMENT`
# and a digest. Normalized names contain no tab.
_TABLE, _DOCUMENT = "=", "@"
_UNTYPED_DOCUMENT = f"{_DOCUMENT}?"  # a word that is a surname unless another document has its type
_DOCUMENT_SUFFIXES = (f"\t{_DOCUMENT}", f"\t{_UNTYPED_DOCUMENT}")
_COMMON_NOUN = "common-noun"  # the type of an untyped lowercase word in a text that has capitals
_PROPER_NOUN_TYPES = frozenset({PERSON, LOCATION, ORGANIZATION, WORK, NON_PERSON})
_POSSIBLE_MARKUP = re.compile(r"[<>&\[\]*_~`]")


class NodeResolver:
    """Assigns the arguments of `extract` records to nodes. Use one instance for each graph.

    Args:
        aliases: The user's alias table, as `load_aliases` accepts it.
        exact_names: Apply no rules: merge by `kb_id`, `aliases` and equal names only.
    """

    def __init__(self, aliases: Aliases | None = None, exact_names: bool = False) -> None:
        self._table = load_aliases(aliases)
        self._exact_names = exact_names
        self._mention_counts: dict[str, int] = {}  # by group
        # Similar names that a triple relates, as in "Acme Ltd subsidiary_of Acme"
        self._distinct_ids: set[frozenset[str]] = set()
        self._kb_groups: defaultdict[str, set[str]] = defaultdict(set)  # by the table's group

    def assign_groups(self, record: Json) -> None:
        """Set `group` (its id), `name` and `plain_text` on each argument, unless they are set."""
        triples = record["triples"]
        if not triples or "group" in triples[0]["subject"]:
            return
        marked_arguments = []
        for argument in list_arguments(record):
            text = argument["plain_text"] = argument["text"]
            if not self._exact_names:
                if "entity" not in argument:
                    resolve_record(record)  # sets it on all arguments
                if text == (name := argument["entity"]["name"]):
                    continue
                if is_anaphor(text):  # which is no alias
                    argument["plain_text"] = name
                elif _POSSIBLE_MARKUP.search(text):
                    marked_arguments.append(argument)
        if marked_arguments:
            _, plain_arguments = remove_markup(record["text"], marked_arguments)
            for argument, plain_argument in zip(marked_arguments, plain_arguments, strict=True):
                argument["plain_text"] = plain_argument["text"]
        document_qualifier, counts = "", self._mention_counts
        has_capitals = not record["text"].islower()
        for triple in triples:
            for argument in (triple["subject"], triple["object"]):
                group, name = self._find_group(argument, has_capitals)
                if group.endswith(_DOCUMENT_SUFFIXES):
                    document_qualifier = document_qualifier or _compute_digest(record["text"])
                    group += document_qualifier
                group = sys.intern(group)
                argument["group"], argument["name"] = group, name
                counts[group] = counts.get(group, 0) + 1
            names = triple["subject"]["name"], triple["object"]["name"]
            if names[0] != names[1] and (names[0] in names[1] or names[1] in names[0]):
                self._distinct_ids.add(frozenset(NAME_PREFIX + normalize_name(n) for n in names))

    def is_alias_pair(self, subject: Json, object_: Json) -> bool:
        """Return whether two arguments of one node would be an edge through an alias."""
        if self._exact_names and not subject["name"]:
            return False
        return normalize_name(subject["plain_text"]) != normalize_name(object_["plain_text"])

    def compute_node_ids(self) -> dict[str, str]:
        """Return the node id of each group so far, omitting those that equal their group id."""
        if self._exact_names and not self._table:
            return {}
        qualifiers: defaultdict[str, list[str]] = defaultdict(list)
        for group in self._mention_counts:
            base_id, separator, qualifier = group.partition("\t")
            if separator and base_id.startswith(NAME_PREFIX):
                qualifiers[base_id].append(qualifier)
        node_ids: dict[str, str] = {}
        types: dict[str, str] = {}  # by node id
        while qualifiers:
            base_id, group_qualifiers = qualifiers.popitem()
            if base_id in self._mention_counts:
                group_qualifiers.append(UNKNOWN)
            for qualifier, node_id, node_type in self._split_name(base_id, group_qualifiers):
                node_ids[_join_id(base_id, qualifier)], types[node_id] = node_id, node_type
        if not self._exact_names:
            variants = self._find_variants(node_ids, types)
            for group, node_id in node_ids.items():
                node_ids[group] = variants.get(node_id, node_id)
            node_ids = variants | node_ids if variants else node_ids
        for group, kb_groups in self._kb_groups.items():
            if len(kb_groups) == 1:
                (node_ids[group],) = kb_groups
        return node_ids

    def _find_group(self, argument: Json, has_capitals: bool) -> tuple[str, str]:
        """Return the group id, and the entity's name or "" if the mention's text is its name."""
        text, kb_id = argument["plain_text"], get_kb_id(argument)
        entity = {} if self._exact_names else argument["entity"]
        name = entity.get("name", "")
        kb_id = kb_id or entity.get("kb_id", "")
        if table_name := self._table and (
            self._table.get(normalize_name(text)) or self._table.get(normalize_name(name))
        ):
            group = _join_id(NAME_PREFIX + normalize_name(table_name), _TABLE)
            if not kb_id:
                return group, table_name
            self._kb_groups[group].add(KB_PREFIX + kb_id)
            name = table_name
        if kb_id:
            return KB_PREFIX + kb_id, name
        if self._exact_names:
            return NAME_PREFIX + fold_name(text), name
        is_partial = is_partial_person_name(name, entity["type"])
        qualifier = _DOCUMENT if is_partial else entity["type"]
        if is_possible_surname(name, entity["type"]):
            qualifier = _UNTYPED_DOCUMENT
        elif not qualifier and has_capitals and name.isalpha() and name.islower():
            qualifier = _COMMON_NOUN
        return _join_id(NAME_PREFIX + normalize_name(name), qualifier), name

    def _split_name(self, base_id: str, qualifiers: list[str]) -> Iterator[tuple[str, str, str]]:
        """Yield each qualifier of one name, with the id and the type of its node."""
        if len(qualifiers) == 1:
            yield qualifiers[0], base_id, qualifiers[0]
            return
        targets = {qualifier: qualifier for qualifier in qualifiers}
        types = {qualifier for qualifier in qualifiers if not qualifier.startswith(_DOCUMENT)}
        for general_type in (NON_PERSON, UNKNOWN):
            matches = [t for t in types if t not in (UNKNOWN, _COMMON_NOUN, general_type)]
            matches = [t for t in matches if are_compatible(general_type, t)]
            if general_type in types and len(matches) == 1:
                targets[general_type] = matches[0]
                types.remove(general_type)
        if _COMMON_NOUN in types and types.isdisjoint(_PROPER_NOUN_TYPES):  # unlike "Apple"
            types.remove(_COMMON_NOUN)
            targets[_COMMON_NOUN] = next(iter(types)) if len(types) == 1 else UNKNOWN
            types.add(targets[_COMMON_NOUN])
        if len(non_person_types := types - {PERSON}) == 1:
            untyped = (
                qualifier for qualifier in qualifiers if qualifier.startswith(_UNTYPED_DOCUMENT)
            )
            targets |= dict.fromkeys(untyped, non_person_types.pop())
        counts: Counter[str] = Counter()
        for qualifier, target in targets.items():
            counts[target] += self._mention_counts[_join_id(base_id, qualifier)]
        primary = max(sorted(types), key=counts.__getitem__, default=None)
        for qualifier, target in targets.items():
            suffix = (
                "" if target == primary else f"#{target.lstrip(_UNTYPED_DOCUMENT) or 'untyped'}"
            )
            yield qualifier, base_id + suffix, target

    def _find_variants(self, node_ids: dict[str, str], types: dict[str, str]) -> dict[str, str]:
        """Map node ids to that of the same name with an article or its only legal form."""
        forms_by_stem: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for group in self._mention_counts:
            node_id = node_ids.get(group, group)
            last_word = node_id.rpartition(" ")[2].replace(".", "")
            has_affix = last_word in LEGAL_FORMS or node_id.startswith(f"{NAME_PREFIX}the ")
            if has_affix and node_id.startswith(NAME_PREFIX) and "#" not in node_id:
                name = parse_name(node_id.removeprefix(NAME_PREFIX))
                stem = " ".join((*name.words, name.generation)).strip()
                forms_by_stem[NAME_PREFIX + stem][node_id] = name.legal_form
        variants = {}
        for stem, forms in forms_by_stem.items():
            if stem in types or stem in self._mention_counts:
                forms.setdefault(stem, "")
            legal_forms = set(forms.values()) - {""}
            default_form = legal_forms.pop() if len(legal_forms) == 1 else ""
            targets: dict[str, str] = {}
            for node_id in sorted(forms, key=lambda i: (bool(forms[i]), len(i), i), reverse=True):
                node_type = types.get(node_id, UNKNOWN)
                form = forms[node_id] or (default_form if node_type != LOCATION else "")
                if node_type in (PERSON, WORK) or node_type.startswith((_TABLE, _DOCUMENT)):
                    continue
                # One word can also be a location or a common noun: "Jordan" and "Jordan Ltd".
                if " " not in node_id and node_type != (ORGANIZATION if form else LOCATION):
                    continue
                target = targets.setdefault(form, node_id)
                is_distinct = frozenset((node_id, target)) in self._distinct_ids
                if not is_distinct and are_compatible(node_type, types.get(target, UNKNOWN)):
                    variants[node_id] = target
        return variants


def _join_id(base_id: str, qualifier: str) -> str:
    return f"{base_id}\t{qualifier}" if qualifier else base_id


def _compute_digest(text: str) -> str:
    """Identify a document by its text, since ids can be missing or repeated."""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
