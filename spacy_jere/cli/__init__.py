"""The `spacy-jere` command: it parses arguments, calls the library and prints."""

import gc

from .application import make_app, use_console
from .conversion import convert
from .corpus import check, split
from .evaluation import evaluate
from .extraction import extract
from .graphs import graph, render
from .labeling import label
from .optimization import optimize
from .training import init, train

app = make_app("Extract (subject, relation, object) triples from text with spaCy.")
_COMMANDS = (convert, check, split, label, init, train, evaluate, optimize, extract, graph, render)
for command in _COMMANDS:
    app.command()(use_console()(command))

# Each full collection, and the one at exit, would otherwise traverse spaCy's and PyTorch's modules.
gc.freeze()
