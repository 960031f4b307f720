"""A toy corpus and tiny encoders, so that the quick tests need no network."""

import json
import re
import string
import subprocess
import sys
from pathlib import Path

import spacy
import torch
from spacy.training import Example
from thinc.api import fix_random_seed
from tokenizers.pre_tokenizers import ByteLevel
from transformers import AutoConfig, AutoModel, BertTokenizer, RobertaTokenizer
from typer.testing import CliRunner

from spacy_jere.cli import app
from spacy_jere.data.convert import records_to_docs
from spacy_jere.data.records import Location, Record
from spacy_jere.data.report import ConversionReport

ROOT = Path(__file__).parent.parent

CORPUS = {
    "Ann lives in Rome.": [("Ann", "lives_in", "Rome")],
    # One entity in two triples
    "Bob Lee works for Acme in Oslo.": [
        ("Bob Lee", "works_for", "Acme"),
        ("Acme", "located_in", "Oslo"),
    ],
    # One pair in two triples
    "Eva was born and lives in Lima.": [("Eva", "born_in", "Lima"), ("Eva", "lives_in", "Lima")],
    # Nested
    "Bergen Airport is busy.": [("Bergen Airport", "located_in", "Bergen")],
    # A self-loop
    "Max is his own boss.": [("Max", "works_for", "Max")],
    # Across sentences
    "Ida is a chemist. She was born in Graz.": [("Ida", "born_in", "Graz")],
    "Thanks, see you tomorrow.": [],
    "It is busy. It is late. It is cold.": [],
}
TYPES = {
    **dict.fromkeys(["Ann", "Bob Lee", "Eva", "Ida", "Max"], "PER"),
    **dict.fromkeys(["Rome", "Oslo", "Lima", "Graz", "Bergen"], "LOC"),
    **dict.fromkeys(["Acme", "Bergen Airport"], "ORG"),
    "tomorrow": "DATE",  # in no triple
}
HEADS = {
    "ergm": {"@architectures": "spacy_jere.ERGM.v1"},
    "vrt": {"@architectures": "spacy_jere.VRT.v1", "size": 64, "layers": 1},
}
LISTENER = {
    "encoder": {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    },
}
TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "max_position_embeddings": 130,
}


def save_tiny_bert(directory, do_lower_case=False):
    characters = string.ascii_letters + string.digits + string.punctuation
    words = [token.text for text in CORPUS for token in spacy.blank("en")(text)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *words]
    pieces += [f"##{character}" for character in characters]
    vocab = {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = BertTokenizer(vocab=vocab, do_lower_case=do_lower_case)
    return _save_encoder(directory, tokenizer, "bert", torch.float32)


def save_tiny_roberta(directory):
    """Save a byte-level encoder in half precision."""
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    tokenizer = RobertaTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}, merges=[])
    return _save_encoder(directory, tokenizer, "roberta", torch.float16)


def _save_encoder(directory, tokenizer, model_type, dtype):
    torch.manual_seed(0)
    config = AutoConfig.for_model(model_type, vocab_size=len(tokenizer), **TINY)
    AutoModel.from_config(config).to(dtype).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


def make_docs(nlp, corpus, report=None, types=()):
    records = [
        Record(
            Location(Path("toy.jsonl"), line),
            text,
            triples,
            types={name: types[name] for name in types if name in text},
        )
        for line, (text, triples) in enumerate(corpus.items(), 1)
    ]
    return list(records_to_docs(nlp, records, report or ConversionReport()))


def make_examples(nlp, corpus=CORPUS, types=()):
    return [Example(nlp.make_doc(doc.text), doc) for doc in make_docs(nlp, corpus, types=types)]


def write_jsonl(path, corpus=CORPUS):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [json.dumps({"text": text, "triple_list": triples}) for text, triples in corpus.items()]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def make_pipeline(encoder, *, head, model=None, **settings):
    nlp = spacy.blank("en")
    model = {**HEADS[head], "encoder": {"name": encoder}, **(model or {})}
    # A tiny encoder overfits the toy corpus in far fewer steps without augmentation or packing.
    defaults = {"join_rate": 0.0, "augmenters": None}
    nlp.add_pipe("triple_extractor", config={"model": model, **defaults, **settings})
    return nlp


def train_tiny_pipeline(nlp, examples=None, steps=200):
    fix_random_seed(0)
    examples = examples or make_examples(nlp)
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.003
    for step in range(steps):
        optimizer.learn_rate = 0.003 * min(1, 2 * (1 - step / steps))
        nlp.update(examples, sgd=optimizer)
    return nlp


def get_text_triples(doc):
    return {(t.subject.text, t.relation, t.object.text) for t in doc._.triples}


def get_offset_triples(doc):
    return [
        (
            t.subject.start_char,
            t.subject.end_char,
            t.relation,
            t.object.start_char,
            t.object.end_char,
        )
        for t in doc._.triples
    ]


def run_command(*arguments):
    """Run a `spacy-jere` command in this process."""
    return CliRunner().invoke(app, [str(part) for part in arguments], catch_exceptions=False)


def run_python(*arguments, python=sys.executable, timeout=600, **options):
    """Run a new interpreter, and return its standard output."""
    command = [str(part) for part in (python, *arguments)]
    process = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=timeout, **options
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def remove_scores(output):
    """Remove the scores from `extract` output, since their last digit can depend on the batch."""
    return re.sub(r'"score": [0-9.e-]+', "", output)


def add_anaphors(record, subject_text=None, object_text=None):
    """Give the arguments of the first triple the anaphors with these texts."""
    for role, text in (("subject", subject_text), ("object", object_text)):
        if text:
            start = record["text"].index(text)
            record["triples"][0][role]["anaphor"] = {"start": start, "end": start + len(text)}
    return record


def make_record(id_, text, *triples):
    """Build an `extract` record. An argument is a name, or a (name, label, kb_id) tuple."""

    def make_argument(name, label="", kb_id=""):
        start = text.index(name)
        return {
            "text": name,
            "start": start,
            "end": start + len(name),
            "label": label,
            "kb_id": kb_id,
        }

    def parse_argument(spec):
        return make_argument(spec) if isinstance(spec, str) else make_argument(*spec)

    triple_records = [
        {
            "subject": parse_argument(subject),
            "relation": relation,
            "object": parse_argument(object_),
            "score": score,
        }
        for subject, relation, object_, score in triples
    ]
    return {"id": id_, "text": text, "triples": triple_records}


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
