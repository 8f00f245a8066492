# The keys that every-key.yaml lacks, in each form that they take.
extends: every-key.yaml
guidance: Name the order first.
clean: false
allow_repeats: true
vars: {input: My kettle leaks., buyer: {name: Ada}}
writer: {model: openai/writer, small: true, timeout: 5m}
judge: {model: ollama/minicheck, method: checker}
examples:
  - {vars: {customer: Bo}, output: "Sorry, Bo."}
  - {file: examples.jsonl, nearest: 1, outputs_only: true}
rubric:
  - {id: figures, grounded: figures, from: ["{{input}}", "{{buyer.name}}"]}
  - {id: arguments, grounded: arguments}
  - {id: claims, grounded: claims, by: openai/judge}
  - id: calm
    judge: Is calm.
    at: prose
    by: {model: openai/judge, method: yes-no}
    threshold: 0.7
    examples: [{draft: Go away., verdict: fail, why: It is rude.}]
  - {id: names, at: "$.items[*].name", words: {max: 1.3 * words(vars.input)}}
  - {id: terms, glossary: glossary.csv, from: "{{input}}", columns: [en, fr]}
  - {id: few-changes, changes: {max: 20, from: "{{input}}"}}
  - {id: plain, not_contains: utilize, instead: use}
