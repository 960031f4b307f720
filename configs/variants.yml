# Named config overrides. Add one to the `config` variable: --vars.config ergm_paper+no_attention

# No augmenters: for data whose entity names determine the relation and recur at inference
as_written:
  components.triple_extractor.augmenters: null

# The ERGM that scores highest on WebNLG, by memorizing its triples
memorising:
  components.triple_extractor.augmenters: null
  components.triple_extractor.encoder_rate: 0.3
  components.triple_extractor.model.encoder_dropout: null
  components.triple_extractor.model.loss: {"@misc": "spacy_jere.RankingLoss.v1"}
  training.dropout: 0.1
  training.batcher.size: 16

# The dataset's tokenization, as in published CoNLL04 scores. For pretokenized text only
given_tokens:
  nlp.tokenizer: {"@tokenizers": "spacy_jere.SpaceTokenizer.v1"}

# The ablations of ERGM (its table 9) and of VRT (its table V)
no_attention:
  components.triple_extractor.model.attention: null
no_negatives:
  components.triple_extractor.model.negative_rate: 0.0
no_pairing:
  components.triple_extractor.model.global_pairing: false
no_cross_attention:
  components.triple_extractor.model.cross_attention: false

# ERGM's sweep of the negative ratio (its figure 4). ergm_paper.cfg has 50%.
negatives_25:
  components.triple_extractor.model.negative_rate: 0.25
negatives_75:
  components.triple_extractor.model.negative_rate: 0.75
negatives_100:
  components.triple_extractor.model.negative_rate: 1.0

# What `spacy-jere train` selects on a GPU for 4,800 sentences or more
gpu_batches:
  training.batcher.size: 32
  training.optimizer.learn_rate: 0.002

# ERGM's batch size for NYT
batch_64:
  training.batcher.size: 64

# For a few hundred whole documents: as many tokens per step as a batch of sentences has
batch_2:
  training.batcher.size: 2
