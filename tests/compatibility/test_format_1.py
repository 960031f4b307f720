"""Files stored by commit bd116cf must load and give the same results.

These tests use only frozen public interfaces, and never the wording of a message.
"""

import csv
import hashlib
import json
import shutil
import zlib
from pathlib import Path

import pyoxigraph
import pytest
import spacy

from spacy_jere import KnowledgeGraph

from . import snapshots
from .snapshots import read_json, read_jsonl, run_command

FIXTURE_DIRECTORY = Path(__file__).parent / "format_1"
HEADS = read_json(FIXTURE_DIRECTORY / "expected/heads.json")
EXTRACT_COMMANDS = read_json(FIXTURE_DIRECTORY / "expected/extract_commands.json")
FLOAT32_TOLERANCE = 1e-3
INT8_TOLERANCE = 0.03  # ONNX Runtime's integer kernels depend on the instruction set
EXIT_REJECTS = 3
ALIAS_COLUMNS = ("subject_aliases", "object_aliases")  # added since


@pytest.fixture(autouse=True)
def enter_fixture_copy(tmp_path, monkeypatch):
    """Run each test in a copy of the fixtures, whose stored paths are relative."""
    monkeypatch.chdir(shutil.copytree(FIXTURE_DIRECTORY, tmp_path / "format_1"))


def approximate_floats(value, tolerance=FLOAT32_TOLERANCE):
    """Apply `pytest.approx` to every float in a JSON value."""
    if isinstance(value, dict):
        return {key: approximate_floats(item, tolerance) for key, item in value.items()}
    if isinstance(value, list):
        return [approximate_floats(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value


def serialize_docbin(path):
    return [snapshots.serialize_doc(doc) for doc in snapshots.read_docs(path)]


def read_rejects(path):
    """Replace each `cause`, which is a message, with its type."""
    return [reject | {"cause": type(reject["cause"])} for reject in read_jsonl(path)]


def read_csv(path):
    return list(csv.reader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def add_sentences(evidence):
    """Return recorded evidence with the keys added since, and the sentence of its first item."""
    texts = {record["id"]: record["text"] for record in read_jsonl("extracted/records.jsonl")}
    for item in evidence:
        item["sentence"] = texts[item["document"]]
        item["statement_start"] = min(item["subject_start"], item["object_start"])
        item["statement_end"] = max(item["subject_end"], item["object_end"])
    return evidence, evidence[0]["sentence"]


def drop_entities(records):
    """Remove `entity`, the only key that the arguments of `extract` records have gained."""
    for triple in (triple for record in records for triple in record["triples"]):
        for role in ("subject", "object"):
            triple[role].pop("entity", None)
    return records


def read_quads(path):
    dataset = pyoxigraph.Dataset(pyoxigraph.parse(path=path))
    dataset.canonicalize(pyoxigraph.CanonicalizationAlgorithm.UNSTABLE)  # blank node ids
    return set(dataset)


def compute_git_blob_id(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def recompress_corpus(run_directory):
    """Rewrite the run's DocBins and their checksums as this machine's zlib would have.

    The recipe has the checksum of the compressed bytes, which differ between zlib and zlib-ng.
    With the library that built the fixtures, this changes no value.
    """
    run_record = read_json(run_directory / "run.json")
    checksums = run_record["recipe"]["data"]
    for split in checksums:
        path = run_directory / "corpus" / f"{split}.spacy"
        assert compute_git_blob_id(path.read_bytes()) == checksums[split]
        path.write_bytes(zlib.compress(zlib.decompress(path.read_bytes())))
        checksums[split] = compute_git_blob_id(path.read_bytes())
    (run_directory / "run.json").write_text(json.dumps(run_record), encoding="utf-8")


@pytest.mark.parametrize("name", ["ergm", "vrt", "int8"])
def test_pipeline_predicts_recorded_triples(name):
    shutil.rmtree("encoder")  # a saved pipeline contains its encoder
    expected = read_json("expected/predictions.json")[name]
    tolerance = INT8_TOLERANCE if name == "int8" else FLOAT32_TOLERANCE
    predictions = snapshots.predict_triples(spacy.load(name), list(expected))
    assert predictions == approximate_floats(expected, tolerance)


@pytest.mark.parametrize("name", ["ergm", "vrt", "int8"])
def test_pipeline_saves_recorded_component_settings(name):
    spacy.load(name).to_disk("saved")
    expected = read_json(f"{name}/triple_extractor/cfg")
    assert read_json("saved/triple_extractor/cfg").items() >= expected.items()


@pytest.mark.parametrize("name", HEADS)
def test_head_has_recorded_tensor_names_shapes_and_order(name):
    assert snapshots.describe_head(HEADS[name]["config"]) == HEADS[name]["tensors"]


def test_docbin_has_recorded_annotations():
    assert serialize_docbin("gold.spacy") == read_json("expected/docs.json")


def test_convert_writes_recorded_user_data():
    run_command(["convert", "gold", "converted.spacy"])
    assert serialize_docbin("converted.spacy") == read_json("expected/docs.json")


def test_train_resumes_from_checkpoint():
    expected = read_json("expected/training.json")
    shutil.unpack_archive("run.tar.xz", filter="data")
    recompress_corpus(Path("run"))
    recipe = read_json("run/run.json")["recipe"]
    interrupted_nlp = spacy.load("run/model-best")

    run_command(expected["command"])

    run_record = read_json("run/run.json")
    assert run_record["recipe"] == recipe
    assert not Path("run.1").exists()
    assert not Path("run/checkpoint.safetensors").exists()
    assert run_record["result"].keys() >= expected["result"].keys()
    assert run_record["result"]["epoch"] == expected["result"]["epoch"]
    # The size of the remaining updates depends on the restored step and optimizer state.
    distance = snapshots.compute_head_distance(interrupted_nlp, spacy.load("run/model-best"))
    assert distance == pytest.approx(expected["head_distance"], rel=0.02)


@pytest.mark.parametrize("name", EXTRACT_COMMANDS)
def test_extract_completes_interrupted_output(name):
    run_command(EXTRACT_COMMANDS[name], exit_code=EXIT_REJECTS)
    actual, expected = f"interrupted/{name}.jsonl", f"extracted/{name}.jsonl"
    assert drop_entities(read_jsonl(actual)) == approximate_floats(read_jsonl(expected))
    assert read_rejects(f"{actual}.rejects") == read_rejects(f"{expected}.rejects")
    actual_progress, expected_progress = (read_json(f"{p}.progress") for p in (actual, expected))
    for key in ("spacy_jere_progress", "made_with", "read", "counts"):
        assert actual_progress[key] == expected_progress[key]


@pytest.mark.parametrize("name", EXTRACT_COMMANDS)
def test_extract_keeps_confirmed_records(name):
    """A restart gives the same output as a resume, so modify a record to distinguish them."""
    output_path = Path(f"interrupted/{name}.jsonl")
    progress_path = Path(f"{output_path}.progress")
    progress = read_json(progress_path)
    confirmed_size = progress["files"][0][0]
    output_path.write_bytes(output_path.read_bytes().replace(b"Ann", b"Amy", 1))
    confirmed_bytes = output_path.read_bytes()[:confirmed_size]
    assert b"Amy" in confirmed_bytes
    progress["files"][0][1] = zlib.crc32(confirmed_bytes)
    progress_path.write_text(json.dumps(progress), encoding="utf-8")

    run_command(EXTRACT_COMMANDS[name], exit_code=EXIT_REJECTS)

    assert output_path.read_bytes().startswith(confirmed_bytes)


def test_convert_reads_extract_output():
    run_command(["convert", "extracted/records.jsonl", "converted.spacy"])
    assert serialize_docbin("converted.spacy") == serialize_docbin("expected/extracted.spacy")


def test_graph_writes_recorded_csv():
    run_command(["graph", "extracted/records.jsonl", "graph.csv"])
    header, *rows = read_csv("expected/graph.csv")
    expected = [[*header, *ALIAS_COLUMNS, "sentence"]]
    for *cells, evidence_cell in rows:
        evidence, sentence = add_sentences(json.loads(evidence_cell))
        expected.append([*cells, json.dumps(evidence), "", "", sentence])
    assert read_csv("graph.csv") == expected


@pytest.mark.parametrize("suffix", [".nt", ".ttl"])
def test_graph_writes_recorded_rdf(suffix):
    run_command(["graph", "extracted/records.jsonl", f"graph{suffix}"])
    assert read_quads(f"graph{suffix}") == read_quads("expected/graph.nt")


def test_knowledge_graph_has_recorded_rows():
    rows = list(KnowledgeGraph.from_file("extracted/records.jsonl").rows())
    added_keys = {column: [] for column in ALIAS_COLUMNS}
    expected = [row | added_keys for row in read_json("expected/graph_rows.json")]
    for row in expected:
        row["evidence"], row["sentence"] = add_sentences(row["evidence"])
    assert json.loads(json.dumps(rows)) == expected


def test_evaluate_writes_recorded_scores_and_errors():
    outputs = ["--output=scores.json", "--errors=errors.jsonl"]
    run_command(["evaluate", "ergm", "gold.spacy", "--train=train.jsonl", "--gpu=-1", *outputs])

    scores, expected_scores = read_json("scores.json"), read_json("expected/scores.json")
    assert snapshots.collect_key_paths(scores) >= snapshots.collect_key_paths(expected_scores)
    for key in ("triples_p", "triples_r", "triples_f", "triples_per_type"):
        assert scores[key] == approximate_floats(expected_scores[key])

    errors, expected_errors = read_jsonl("errors.jsonl"), read_jsonl("expected/errors.jsonl")
    assert snapshots.collect_key_paths(errors) >= snapshots.collect_key_paths(expected_errors)
    assert sorted(e["place"] for e in errors) == sorted(e["place"] for e in expected_errors)
