# Interface strings into Japanese, with their placeholders, terms and length kept.
# The default local model knows little Japanese; name a larger one with --writer and --judge.
prompt: |
  Translate this string from a shop's interface into Japanese. Reply with the translation alone.

  {{input}}
vars:
  input: Thank you for waiting, %name%. Your order 4417 will arrive within 3 days.
rubric:
  - id: accuracy
    judge: Carries the whole meaning of the English, and adds none of its own.
    required: true
  - id: natural
    judge: Reads as the interface of a Japanese shop would put it.
  - id: formality
    judge: Is a label with no verb ending, or else uses polite Japanese (です・ます or keigo).
  - id: japanese
    language: ja
    required: true
  - id: keeps-values
    keeps: {from: "{{input}}", regex: '%\w+%|\{\w+\}|\d+'}
    required: true
  # In an interface each term has one meaning. That is not so in prose; see `hone init prose`.
  - id: terms
    glossary: glossary.csv
    from: "{{input}}"
  - id: length
    chars: {max: 10 + 1.3 * chars(vars.input)}
