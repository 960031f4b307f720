"""Probe a model with text that is unlike its test split.

    python benchmarks/probes.py EXPORTS WEBNLG OUTPUT

writes out-of-domain data sets for a WebNLG model. EXPORTS holds the annotation exports that
docs/results.md credits, in the directories brat, doccano, dygie and prodigy. WEBNLG holds
test_triples.json. Score the results with `spacy-jere evaluate`.

    python benchmarks/probes.py --assertions MODEL corpus/probes/assertions_dev.jsonl [--errors]

counts the triples that a demo model extracts from statements that the text does not assert.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from zlib import crc32

import spacy
import srsly

_PROBE_DIRECTORY = Path(__file__).parent.parent / "corpus" / "probes"
_MIN_WORD_COUNT = 5
_ERROR_OUTCOMES = ("asserted, missed", "unasserted, extracted", "other")

type NamedTriple = tuple[str, str, str]  # the subject's text, the relation, the object's text


def iter_out_of_domain_texts(exports: Path) -> Iterator[str]:
    """Sentences on biology, computing and cyber attacks, where WebNLG's relations do not apply."""
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    for path in sorted(exports.glob("brat/*.txt")):
        yield from (sentence.text.strip() for sentence in nlp(path.read_text("utf-8")).sents)
    for record in _read_records(exports / "dygie", "*.json"):
        yield from map(" ".join, record["sentences"])
    yield from (record["text"] for record in _read_records(exports / "prodigy", "*.jsonl"))
    for record in _read_records(exports / "doccano", "*.jsonl"):
        # "APT1 is a Chinese group" does state a country.
        if all(entity["label"] != "Location" for entity in record["entities"]):
            yield record["text"]


def _read_records(directory: Path, pattern: str) -> Iterator[Any]:
    for path in sorted(directory.glob(pattern)):
        yield from srsly.read_jsonl(path)


def restore_spacing(text: str) -> str:
    text = re.sub(r" ([,.;:!?)%]|'s\b|n't\b)", r"\1", text.replace("( ", "("))
    return text.replace("`` ", '"').replace(" ''", '"')


def write_probe_sets(exports: Path, webnlg: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    texts = [
        t
        for t in dict.fromkeys(iter_out_of_domain_texts(exports))
        if len(t.split()) >= _MIN_WORD_COUNT
    ]
    fact_free = {
        "fields_dev": [text for text in texts if crc32(text.encode()) % 3 == 0],
        "fields_test": [text for text in texts if crc32(text.encode()) % 3],
        **{
            p.stem: p.read_text("utf-8").splitlines()
            for p in _PROBE_DIRECTORY.glob("everyday_*.txt")
        },
    }
    sets = {
        name: [{"text": text, "triple_list": []} for text in set_texts]
        for name, set_texts in fact_free.items()
    }
    benchmark: Any = srsly.read_json(webnlg / "test_triples.json")
    sets["natural_spacing_test"] = [
        {
            "text": restore_spacing(record["text"]),
            "triple_list": [list(map(restore_spacing, triple)) for triple in record["triple_list"]],
        }
        for record in benchmark
    ]
    for name, records in sorted(sets.items()):
        srsly.write_jsonl(output / f"{name}.jsonl", records)
        print(f"{output / name}.jsonl: {len(records)} texts")


def classify_triples(
    record: Mapping[str, Any], predicted: Iterable[NamedTriple]
) -> dict[str, set[NamedTriple]]:
    """Group the triples of an assertion probe and its `predicted` triples by outcome."""
    predicted = set(predicted)
    asserted, unasserted = (set(map(tuple, record[key])) for key in ("triple_list", "unasserted"))
    return {
        "asserted, extracted": asserted & predicted,
        "asserted, missed": asserted - predicted,
        "unasserted, extracted": unasserted & predicted,
        "unasserted, omitted": unasserted - predicted,
        "other": predicted - asserted - unasserted,
    }


def print_assertion_scores(model: str, path: Path, *, show_errors: bool) -> None:
    """Print the number of triples of each outcome, for each category of the probes in `path`."""
    nlp = spacy.load(model)
    records: list[Any] = list(srsly.read_jsonl(path))
    counts = defaultdict[str, Counter[str]](Counter)
    for record, doc in zip(records, nlp.pipe(record["text"] for record in records), strict=True):
        predicted = ((t.subject.text, t.relation, t.object.text) for t in doc._.triples)
        for outcome, triples in classify_triples(record, predicted).items():
            counts[record["category"]][outcome] += len(triples)
            if show_errors and triples and outcome in _ERROR_OUTCOMES:
                print(outcome, *sorted(triples), doc.text, sep="\t")
    counts["all"] = sum(counts.values(), Counter[str]())
    print("Category      Unasserted, extracted  Asserted, extracted  Other triples")
    for category, count in counts.items():
        unasserted_count = count["unasserted, extracted"] + count["unasserted, omitted"]
        asserted_count = count["asserted, extracted"] + count["asserted, missed"]
        print(
            f"{category:12}  {count['unasserted, extracted']:14} of {unasserted_count:3}  "
            f"{count['asserted, extracted']:12} of {asserted_count:3}  {count['other']:13}"
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--assertions", model, path, *options] if options in ([], ["--errors"]):
            print_assertion_scores(model, Path(path), show_errors=bool(options))
        case [exports, webnlg, output] if not exports.startswith("-"):
            write_probe_sets(Path(exports), Path(webnlg), Path(output))
        case _:
            sys.exit(__doc__)
