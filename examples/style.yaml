# A house style for `hone edit style.yaml FILE…`. It needs no prompt.
rubric:
  - id: email
    not_contains: e-mail
    instead: email
    ignore_case: true
    at: prose
  - id: plain-words
    not_contains: [utilize, leverage, in order to, prior to]
    ignore_case: true
    whole_word: true
    at: prose
  - {id: calm, not_contains: "!", at: prose}
