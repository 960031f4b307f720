import re
import runpy
import shutil

import pytest

from .inference.labeling.llm_server import make_triples_reply, start_server
from .support import CORPUS, ROOT, run_command, train_tiny_pipeline, write_jsonl

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / (target or page.name)).read_text("utf-8", errors="replace")
        headings = [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-")
            for h in re.findall("^#+ (.*)", text, re.M)
        ]
        assert not anchor or anchor in headings


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall("^.*pytest$", PAGES[0].read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci" / "run").read_text()


def test_the_example_augmenter_runs(bert):
    (example,) = re.findall(
        "```python\n(.*?)```", (ROOT / "docs/augmentation.md").read_text(), re.S
    )
    scope = {}
    exec(
        example.replace("config={", f"config={{'model': {{'encoder': {{'name': {bert!r}}}}}, "),
        scope,
    )
    extractor = train_tiny_pipeline(scope["nlp"], steps=5).get_pipe("triple_extractor")
    assert len(extractor.settings.augmenters) == 2 and not extractor.counts


@pytest.fixture
def llm_server():
    with start_server() as server:
        yield server


def test_the_examples_from_raw_text_to_a_graph_run(bert, llm_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "export.jsonl")
    write_jsonl(tmp_path / "checked.jsonl")
    write_jsonl(tmp_path / "texts" / "train.jsonl")
    for name in ("new.txt", "sample.txt"):
        (tmp_path / name).write_text("Ann lives in Rome.")
    names = "tutorial", "entities", "graphs", "viewer", "extraction"
    pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in names)
    (tmp_path / "schema.yml").write_text(re.search("```yaml\n(.*?)```", pages, re.S)[1])
    types = {"Acme": "organization", "Bergen Airport": "organization"}
    llm_server.respond = lambda text: make_triples_reply(
        (s, relation, o, types.get(s, "person"), types.get(o, "location"))
        for s, relation, o in CORPUS[text]
    )
    for kind, block in re.findall("```(sh|python)\n(.*?)```", pages, re.S):
        if kind == "python":
            exec(block, {})
            continue
        for _, *arguments in map(str.split, block.splitlines()):
            if arguments[0] == "train":
                arguments += ["--epochs", 1] + ["--encoder", bert] * ("--from" not in arguments)
            if arguments[0] in ("label", "train") and "--schema" in arguments:
                arguments += llm_server.get_flags()  # the default teacher downloads its models
            if "--ray" in arguments:
                continue  # tests/extraction/test_on_ray.py runs it, off the network
            if "corpus.jsonl" in arguments:
                shutil.move("triples.jsonl", "corpus.jsonl")
            if "corrected.jsonl" in arguments:
                corrections = {"Ann owns Acme.": [("Ann", "owns", "Acme")]}
                write_jsonl(tmp_path / "corrected.jsonl", corrections)
            assert (result := run_command(*arguments)).exit_code == 0, result.output
    assert (tmp_path / "better-model" / "model-best").is_dir()


def test_the_python_api_example_runs(bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "export.jsonl")
    write_jsonl(tmp_path / "corpus.jsonl")
    (example,) = re.findall("```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    scope = {}
    exec(example.replace('"my-model")\n', f'"my-model", encoder={bert!r}, epochs=1)\n'), scope)
    assert scope["extraction"].document_count == len(CORPUS)
    assert (tmp_path / "graph.ttl").exists()


def test_the_api_reference_matches_the_docstrings():
    reference = runpy.run_path(str(ROOT / "docs" / "generate_api.py"))["render_reference"]()
    assert reference == (ROOT / "docs" / "api.md").read_text("utf-8"), "run docs/generate_api.py"
