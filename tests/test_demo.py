import json
import re
import shutil

import pytest
import srsly

from benchmarks.probes import classify_triples
from spacy_jere.data.convert import records_to_docs
from spacy_jere.data.readers.registry import read_items
from spacy_jere.data.report import ConversionReport

from .support import ROOT, run_python

DEMO = ROOT / "corpus" / "demo"
PROBES = ROOT / "corpus" / "probes"


def read_split(split):
    return list(read_items(DEMO / f"{split}.jsonl"))


def get_people(records):
    return {s for record in records for s, r, _ in record.triples if r != "located_in"}


def test_the_corpus_converts_without_loss_and_its_splits_share_no_person(blank):
    train, dev, test = map(read_split, ("train", "dev", "test"))
    report = ConversionReport()
    docs = list(records_to_docs(blank, train + dev + test, report))
    assert not report.unaligned and len(report.relations) == 7
    assert len({doc.text for doc in docs}) == len(docs) == 2014
    assert get_people(train).isdisjoint(get_people(dev + test))
    new_text = " ".join(
        (DEMO / name).read_text(encoding="utf-8") for name in ("new_sentences.txt", "document.md")
    )
    assert not [name for name in get_people(train) if " " in name and name in new_text]


@pytest.mark.parametrize("split", ["dev", "test"])
def test_assertion_probes_are_consistent_and_their_people_are_not_in_the_corpus(split):
    corpus_text = " ".join(record.text for record in read_split("train") + read_split("dev"))
    for probe in srsly.read_jsonl(PROBES / f"assertions_{split}.jsonl"):
        assert bool(probe["unasserted"]) == (probe["category"] != "asserted")
        assert not [triple for triple in probe["unasserted"] if triple in probe["triple_list"]]
        for subject, relation, object_ in probe["triple_list"] + probe["unasserted"]:
            assert subject in probe["text"] and object_ in probe["text"]
            assert relation == "located_in" or subject not in corpus_text


def test_predicted_triples_are_classified_by_outcome():
    founded, born_in, works_for, lives_in, wrote = (
        ("Ana", relation, "X")
        for relation in ("founded", "born_in", "works_for", "lives_in", "wrote")
    )
    probe = {"triple_list": [list(founded), list(born_in)], "unasserted": [works_for, lives_in]}
    assert classify_triples(probe, [founded, works_for, wrote]) == {
        "asserted, extracted": {founded},
        "asserted, missed": {born_in},
        "unasserted, extracted": {works_for},
        "unasserted, omitted": {lives_in},
        "other": {wrote},
    }


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_demo_extracts_unseen_names_and_the_docs_examples_run(tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    for directory in ("benchmarks", "configs", "corpus/demo"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    output = run_python("-m", "spacy", "project", "run", "demo", cwd=tmp_path, timeout=1500)
    assert "(Mirela Vantongeren, born_in, Ghent)" in output
    assert json.loads((tmp_path / "metrics" / "demo-ergm.json").read_text())["triples_f"] > 0.7
    graph_output = output.partition("Its graph has")[2]
    assert "(Mirela Vantongeren, studied_at, Kestrel Polytechnic)" in graph_output
    assert "(Bluegate Field Robotics Ltd., located_in, Ghent)" in graph_output
    assert "Nightshade Imports" not in graph_output
    for suffix in ("csv", "html"):
        assert "Ghent" in (tmp_path / "metrics" / f"demo-ergm-graph.{suffix}").read_text("utf-8")
    pages = [(ROOT / name).read_text("utf-8") for name in ("README.md", "docs/component.md")]
    examples = re.findall("```python\n(.*?)```", "".join(pages), re.S)
    assert len(examples) == 3
    for example in examples:
        assert "born_in" in run_python("-c", example, cwd=tmp_path)
