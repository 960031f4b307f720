title: spacy-jere
description: Train, evaluate and package a joint entity and relation extractor.

# Set these on the command line, after the project directory: spacy project run train . --vars.epochs 3
vars:
  # webnlg, webnlg-star, nyt, nyt-star, conll04, redocred, or any name together with `source`.
  # Defaults to webnlg, and for `reproduce` to the first four
  dataset: ""
  # A directory of train, val or dev, and test files, used instead of the download
  source: ""
  # A text file of sentences without triples, one per line, to add to the training data
  negatives: ""
  # A name in configs/ or the path of a .cfg file, and any of configs/variants.yml, each after a +
  config: ergm
  # These three default to the config's values: bert-base-cased, 15 and 0 in ergm.cfg.
  # `demo` has a fixed encoder, and defaults to 10 epochs
  encoder: ""
  epochs: ""
  seed: ""
  # auto, -1 for the CPU, or a GPU's index
  gpu: auto
  # The run is saved in training/<name>. Defaults to <dataset>-<config>
  name: ""

# No command lists deps or outputs: each compares checksums to skip completed work.
commands:
  - name: demo
    help: Train a small encoder on corpus/demo, score it, and build the graph of a document
    script:
      - >-
        python -m benchmarks.workflows.cli --dataset demo --source corpus/demo
        --config "${vars.config}" --encoder sentence-transformers/all-MiniLM-L6-v2
        --epochs "${vars.epochs}" --seed "${vars.seed}" --gpu "${vars.gpu}"
        demo corpus/demo/new_sentences.txt corpus/demo/document.md

  - name: train
    help: Download and verify the data if needed, check it, then train
    script:
      - >-
        python -m benchmarks.workflows.cli --dataset "${vars.dataset}" --source "${vars.source}"
        --config "${vars.config}" --name "${vars.name}" --encoder "${vars.encoder}"
        --epochs "${vars.epochs}" --seed "${vars.seed}" --gpu "${vars.gpu}"
        --negatives "${vars.negatives}" train

  - name: evaluate
    help: Score the trained pipeline on the test split, and write metrics/<name>.json and .png
    script:
      - >-
        python -m benchmarks.workflows.cli --dataset "${vars.dataset}" --source "${vars.source}"
        --config "${vars.config}" --name "${vars.name}" --gpu "${vars.gpu}" evaluate

  - name: package
    help: Build a wheel of the trained pipeline in packages/
    script:
      - >-
        python -m benchmarks.workflows.cli --dataset "${vars.dataset}"
        --config "${vars.config}" --name "${vars.name}" package

  - name: reproduce
    help: Train and score the experiments of the ERGM and VRT papers. Needs a GPU
    script:
      - >-
        python -m benchmarks.workflows.cli --dataset "${vars.dataset}" --source "${vars.source}"
        --encoder "${vars.encoder}" --epochs "${vars.epochs}" --seed "${vars.seed}"
        --gpu "${vars.gpu}" reproduce
