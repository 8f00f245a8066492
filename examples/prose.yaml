# Fiction into Japanese: a passage with `hone run`, or a book with `hone translate --spec`.
# The default local model knows little Japanese; name a larger one with --writer and --judge.
prompt: |
  Translate this passage of a novel into Japanese.

  <source>
  {{input}}
  </source>
vars:
  input: The match was put off on account of the rain. "Would you be so kind as to wait?" the butler asked. "No way," said Tom.
rubric:
  - id: accuracy
    judge: Carries the whole meaning of the English, and adds none of its own.
    required: true
  - id: natural
    judge: Reads as a Japanese novelist would write it, with idioms rendered by their sense.
  - id: tone
    judge: Keeps the tone and the humour of the English.
  - id: register
    judge: Gives each speaker the formality and the pronouns that suit them, and whom they address.
  - id: narration
    judge: Keeps the narration in one style, either plain or polite.
  - id: japanese
    language: ja
    required: true
