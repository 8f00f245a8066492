# Written by `hone learn --adapter`. With the adapter of round 1, 26 of 26 sealed first drafts pass, against 0.
# The adapter has learned the answers to 19 cases. Beside it, cases.jsonl holds the text of every case.
# The same command goes on from this adapter, with the runs since. To go back, use spec.yaml.
extends: spec.yaml
writer:
  model: local/./model
  adapter: spec.learned.adapters/1/adapter.gguf
  max_tokens: 77
