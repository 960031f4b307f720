import errno
import gzip
import itertools
import json
import multiprocessing
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import spacy
import torch
from spacy.tokens import Span

from spacy_jere import JereError, KnowledgeGraph, devices
from spacy_jere.api.extraction import extract_corpus
from spacy_jere.data.loading import read_corpus
from spacy_jere.data.readers.documents import entries
from spacy_jere.data.readers.documents.entries import Document
from spacy_jere.doc.serialization import to_record
from spacy_jere.inference import checkpoint, worker
from spacy_jere.inference.backends import local

from ..support import CORPUS, get_text_triples, remove_scores, run_command, run_python

RELEASED = Path(__file__).parents[1] / "compatibility" / "format_1"

pytestmark = pytest.mark.usefixtures("documents")


def run_extract(model, *options, output="out.jsonl", exit_code=3):
    result = run_command("extract", model, "in.jsonl", output, *options)
    assert result.exit_code == exit_code, result.output
    return result.stderr


def read_output(name="out.jsonl"):
    return Path(name).read_bytes(), Path(f"{name}.rejects").read_bytes()


def test_each_document_gets_a_record_and_invalid_input_a_reject(blank, saved):
    messages = run_extract(saved)
    assert "in.jsonl, line 5: it is not valid JSON" in messages
    assert "documents: 8; triples: 8; rejects: 1" in messages
    records, (reject,) = ([*map(json.loads, data.splitlines())] for data in read_output())
    assert [(r["id"], r["text"]) for r in records] == list(enumerate(CORPUS))
    assert reject["record"] == '{"id": "broken"'
    docs = read_corpus(blank, Path("out.jsonl"))
    assert [get_text_triples(doc) for doc in docs] == [*map(set, CORPUS.values())]
    before = read_output()
    assert "Resuming after 8 documents" in run_extract(saved) and read_output() == before
    assert "triples: 0" in run_extract(saved, "--threshold", 1, output="strict.jsonl")


class SimulatedKill(BaseException):
    pass


def interrupt_write(patch, write_index):
    """Stop halfway through one append or `.progress` write, without cleanup, like SIGKILL."""
    write_indices = itertools.count()
    append_bytes, replace = checkpoint._append_bytes, Path.replace

    def append_or_raise(path, data, size):
        is_interrupted = next(write_indices) == write_index
        append_bytes(path, data[: len(data) // 2] if is_interrupted else data, size)
        if is_interrupted:
            raise SimulatedKill

    def replace_or_raise(temporary_path, path):
        if next(write_indices) == write_index:
            os.truncate(temporary_path, temporary_path.stat().st_size // 2)
            raise SimulatedKill
        return replace(temporary_path, path)

    patch.setattr(checkpoint, "_append_bytes", append_or_raise)
    patch.setattr(Path, "replace", replace_or_raise)


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_kill_during_any_write_loses_and_duplicates_nothing(saved, name, monkeypatch):
    run_extract(saved, output=name)
    for write_index in range(10):
        output = f"{write_index}-{name}"
        with monkeypatch.context() as patch, pytest.raises(SimulatedKill):
            interrupt_write(patch, write_index)
            run_extract(saved, output=output)
        assert "documents: 8; triples: 8; rejects: 1" in run_extract(saved, output=output)
        assert read_output(output) == read_output(name)
    decompress = gzip.decompress if name.endswith(".gz") else bytes
    assert decompress(read_output(name)[0]).count(b"\n") == 8


def test_corrected_records_can_be_appended_to_the_input(saved, documents):
    assert "Append the corrected records to the input" in run_extract(saved)
    documents.write_text(documents.read_text() + '{"id": "fixed", "text": "Ann lives in Rome."}')
    assert "documents: 9; triples: 9; rejects: 1" in run_extract(saved)
    assert json.loads(read_output()[0].splitlines()[-1])["id"] == "fixed"


def test_extract_corpus_reports_through_its_result_and_prints_nothing(saved, documents, capfd):
    Path("corpus").mkdir()
    shutil.copy(documents, "corpus")
    Path("corpus/image.png").touch()
    updates = []
    capfd.readouterr()
    result = extract_corpus(saved, "corpus", "out.jsonl", gpu=-1, on_progress=updates.append)
    assert capfd.readouterr() == ("", "")
    assert (result.document_count, result.triple_count, result.reject_count) == (8, 8, 1)
    assert (result.output, result.reject_files) == (Path("out.jsonl"), (Path("out.jsonl.rejects"),))
    assert (result.resumed_document_count, result.skipped_files) == (0, {".png files": 1})
    assert [update.document_count for update in updates] == [0, 3, 5, 8]
    assert [r.location for update in updates for r in update.rejects] == ["in.jsonl, line 5"]
    assert updates[-1].byte_offset == updates[-1].input_size == documents.stat().st_size


def test_callback_error_releases_the_output_for_a_resume(saved):
    def cancel_after_first_chunk(progress):
        if progress.document_count:
            raise KeyboardInterrupt

    # `interruption` keeps the traceback alive, as a notebook does.
    with pytest.raises(KeyboardInterrupt) as interruption:
        extract_corpus(
            saved, "in.jsonl", "out.jsonl", threshold=1, on_progress=cancel_after_first_chunk
        )
    result = extract_corpus(saved, "in.jsonl", "out.jsonl", threshold=1.0)
    assert interruption.tb and (result.resumed_document_count, result.document_count) == (3, 8)


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("out.csv", {}, "output must end in .jsonl"),
        ("out.jsonl", {"threshold": 2}, "threshold must be in"),
        ("out.jsonl", {"processes": 0}, "processes must be at least 1"),
        ("out.jsonl.gz", {"ray": True}, "output must be a directory"),
        ("out.jsonl", {}, "Cannot load the pipeline 'missing-model'"),
    ],
)
def test_invalid_arguments_raise_and_write_nothing(documents, output, options, message):
    with pytest.raises(JereError, match=message):
        extract_corpus("missing-model", documents, output, **options)
    assert list(documents.parent.iterdir()) == [documents]


def test_full_disk_leaves_complete_lines_and_resumes(saved, monkeypatch):
    calls = iter(range(99))

    def fail_second_append(descriptor):
        if next(calls) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail_second_append)
        assert "Free disk space" in run_extract(saved, exit_code=1)
    assert len([*map(json.loads, Path("out.jsonl").read_bytes().splitlines())]) == 3
    assert "documents: 8;" in run_extract(saved)


def test_no_coreference_changes_the_output_and_is_not_resumed_without_it(saved, documents):
    documents.write_text(json.dumps({"text": "Ann is a chemist.\n\nShe lives in Rome."}) + "\n")
    run_extract(saved, "--no-coreference", exit_code=0)
    assert '"anaphor"' not in Path("out.jsonl").read_text()
    assert "coreference" in run_extract(saved, exit_code=1)
    run_extract(saved, "--force", exit_code=0)
    assert '"anaphor": {"text": "She"' in Path("out.jsonl").read_text()


def test_resume_refuses_other_settings_and_modified_output(saved, documents):
    run_extract(saved)
    before, original = read_output(), documents.read_text()
    other = spacy.load(saved)
    other.get_pipe("triple_extractor").threshold = 0.9
    other.to_disk("other")
    assert "different model" in run_extract("other", exit_code=1)
    assert "different model, threshold" in run_extract(saved, "--threshold", 0.9, exit_code=1)
    for changed in (original.replace("Rome", "Oslo"), original.partition("\n")[0]):
        documents.write_text(changed)
        assert "different input" in run_extract(saved, exit_code=1)
    assert read_output() == before
    documents.write_text(original)
    for name, content in (
        ("out.jsonl", before[0] + b"{}"),
        ("a.jsonl", b""),
        ("b.jsonl.rejects", b"x"),
    ):
        Path(name).write_bytes(content)
        assert "not written by `extract`" in run_extract(
            saved, output=name.removesuffix(".rejects"), exit_code=1
        )
        assert Path(name).read_bytes() == content
    assert "is the input" in run_extract(saved, output="in.jsonl", exit_code=1)
    Path("out.jsonl").unlink()
    assert "Resuming" not in run_extract(saved) and read_output() == before


@pytest.mark.slow
def test_pipe_with_several_processes_gives_the_same_records(saved, documents):
    run_extract(saved)
    valid_input = documents.read_text().replace('{"id": "broken"\n', "")
    arguments = "-m", "spacy_jere", "extract", saved, "-", "-", "--processes", 2
    stdout = run_python(*arguments, input=valid_input)
    assert remove_scores(stdout) == remove_scores(read_output()[0].decode())


def test_worker_bounds_the_vocab_and_ignores_max_length(saved, monkeypatch):
    monkeypatch.setattr(worker, "_PERSISTENT_LEXEME_COUNT", 5)
    chunk_worker, sizes = worker.Worker(worker.WorkerConfig(str(saved))), set()
    for chunk in range(3):
        result = chunk_worker.process_chunk(
            [Document(i, f"Ann lives in Rome. w{chunk}x{i}") for i in range(10)]
        )
        sizes.add(len(chunk_worker._nlp.vocab.strings))
    assert len(sizes) == 1 and result.counts["documents"] == 10
    (triple,) = json.loads(
        chunk_worker.process_chunk([Document(0, " " * 10**6 + "Ann lives in Rome.")]).records
    )["triples"]
    assert triple["subject"]["start"] == 10**6


def test_worker_stores_the_entity_of_each_argument(saved):
    chunk_worker = worker.Worker(worker.WorkerConfig(str(saved), gpu="-1"))
    record = json.loads(chunk_worker.process_chunk([Document(0, "Ann lives in Rome.")]).records)
    (triple,) = record["triples"]
    assert triple["subject"]["entity"] == {"name": "Ann", "type": "person", "kb_id": ""}


def test_argument_gets_the_kb_id_of_its_entity(trained):
    doc = trained("Ann lives in Rome.")
    doc.ents = [Span(doc, 3, 4, "GPE", kb_id="Q220")]
    (triple,) = to_record(doc, 1)["triples"]
    assert (triple["subject"]["kb_id"], triple["object"]["kb_id"]) == ("", "Q220")


def test_output_with_a_released_symbol_run_reject_resumes(saved, monkeypatch):
    with Path("in.jsonl").open("a") as file:
        file.write(json.dumps({"id": "symbols", "text": "=" * 1001}) + "\n")
    validate_document = entries.validate_document

    def reject_symbol_run(document, location, record):
        if document.id == "symbols":
            return entries.Reject(location, "too many symbols", record)
        return validate_document(document, location, record)

    with monkeypatch.context() as patch:
        patch.setattr(entries, "validate_document", reject_symbol_run)
        assert "rejects: 2" in run_extract(saved)
    assert "Resuming after 8 documents" in run_extract(saved)


def interrupt_extract(model, **options):
    def cancel_after_first_chunk(progress):
        if progress.document_count:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        extract_corpus(
            model, "in.jsonl", "out/a.jsonl", on_progress=cancel_after_first_chunk, **options
        )


@pytest.mark.parametrize("source", ["out/a.jsonl", "out"])
def test_unfinished_output_is_refused_until_it_is_resumed(saved, source):
    commands = [("graph", "a.ttl"), ("render", "a.html"), ("convert", "a.spacy")]
    interrupt_extract(saved)
    for command, output in commands:
        assert "same `spacy-jere extract` command" in run_command(command, source, output).stderr
        assert not Path(output).exists()
    run_extract(saved, output="out/a.jsonl")
    assert [run_command(command, source, output).exit_code for command, output in commands] == [
        0,
        0,
        0,
    ]
    Path("out/a.jsonl.progress").unlink()
    assert KnowledgeGraph.from_file(source).input_triple_count == 8


def test_released_interruption_is_refused():
    with pytest.raises(JereError, match="records.jsonl is incomplete"):
        KnowledgeGraph.from_file(RELEASED / "interrupted" / "records.jsonl")


def test_force_resumes_if_it_can_and_otherwise_restarts(saved, documents):
    interrupt_extract(saved, force=True)
    options = {"model": saved, "source": documents, "output": "out/a.jsonl", "force": True}
    assert extract_corpus(**options).resumed_document_count == 3
    documents.write_text('{"text": "Ann lives in Rome."}')
    result = extract_corpus(**options)
    assert (result.resumed_document_count, result.document_count, result.reject_files) == (0, 1, ())
    assert json.loads(result.output.read_bytes())["text"] == "Ann lives in Rome."


def test_sidecars_are_as_private_as_the_output(saved):
    Path("private").touch(0o600)
    Path("out.jsonl").symlink_to("private")
    run_extract(saved, "--force")
    assert Path("out.jsonl").is_symlink()
    assert [path.stat().st_mode & 0o777 for path in Path().glob("out.*")] == [0o600] * 3


@pytest.mark.parametrize(
    ("gpu_count", "has_cupy", "model", "message"),
    [(1, False, "ergm", "needs CuPy"), (0, False, "ergm", "CUDA build"), (1, True, "int8", "int8")],
)
def test_unused_gpu_is_reported_once(monkeypatch, caplog, gpu_count, has_cupy, model, message):
    def process_with_new_workers(configs, chunks, process_count):
        (config,) = configs
        for chunk in chunks:
            yield worker.Worker(config).process_chunk(chunk.entries), chunk.end, chunk.byte_offset

    Path("gpus/0").mkdir(parents=True)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_NVIDIA_DEVICES", Path("gpus"))
    monkeypatch.setattr(devices, "has_cupy_gpu", has_cupy)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpu_count)
    monkeypatch.setattr(torch.cuda, "get_device_name", str)
    monkeypatch.setattr(spacy, "require_gpu", lambda index: None)
    monkeypatch.setattr(local, "_process_in_pool", process_with_new_workers)
    for arguments in (
        ("extract", RELEASED / model, "in.jsonl", "out.jsonl", "--processes", 2),
        ("evaluate", RELEASED / model, RELEASED / "gold.spacy"),
    ):
        caplog.clear()
        run_command(*arguments)
        (warning,) = (text for text in caplog.messages if "A GPU is present" in text)
        assert message in warning


@pytest.mark.parametrize(("gpu", "expected"), [("auto", "01201"), ("1", "11111")])
def test_processes_take_the_gpus_in_turn(monkeypatch, gpu, expected):
    used = []

    def start_workers(configs, chunks, process_count):
        started_count = multiprocessing.Value("i", 0)
        for _ in range(process_count):
            local._initialize_process(torch.get_num_threads(), started_count)
            local._process_chunk(configs, local._Chunk([], None, 0))
        return []

    def record_gpu(config):
        used.append(config.gpu)
        return SimpleNamespace(process_chunk=lambda entries: None)

    monkeypatch.setattr(devices, "has_cupy_gpu", True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(local.signal, "signal", lambda *_: None)
    monkeypatch.setattr(local, "_process_index", 0)
    monkeypatch.setattr(local, "_get_worker", record_gpu)
    monkeypatch.setattr(local, "_process_in_pool", start_workers)
    run_command("extract", RELEASED / "ergm", "in.jsonl", "-", "--processes", 5, "--gpu", gpu)
    assert "".join(used) == expected
