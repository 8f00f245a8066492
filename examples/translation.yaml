# English to Japanese: accuracy, natural phrasing, tone and formality.
# The default local model knows little Japanese; name a larger one with --writer and --judge.
prompt: |
  Translate this into Japanese. Reply with the translation alone.

  {{input}}
vars:
  input: Thank you for waiting, %name%. Your order 4417 will arrive within 3 days.
rubric:
  - id: accuracy
    judge: Carries the whole meaning of the English, and adds none of its own.
    required: true
  - id: natural
    judge: Reads as a native speaker of Japanese would write it.
  - id: tone
    judge: Keeps the tone of the English.
  - id: formality
    judge: Uses polite Japanese (です・ます or keigo) throughout.
  - id: japanese
    language: ja
    required: true
  - id: keeps-values
    keeps: {from: "{{input}}", regex: '%\w+%|\d+'}
  - id: terms
    glossary: glossary.csv
    from: "{{input}}"
  - id: length
    chars: {max: 10 + 1.3 * chars(vars.input)}
