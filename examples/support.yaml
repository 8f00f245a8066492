# A refund reply: the right decision, when the money arrives, an apology.
prompt: |
  You work in customer support at Brightkettle. Write a short reply to this customer,
  in three sentences. Use only these facts:
  Order {{order}} qualifies for a refund, paid within 5 working days.

  Customer: {{message}}
vars:
  order: "4417"
  message: My kettle arrived with a cracked lid. I would like my money back.
rubric:
  # Plain sentences go to the judge.
  - id: grants-refund
    judge: Tells the customer that they get a refund.
  - id: says-when
    judge: Says that the refund is paid within 5 working days.
  - id: apologises
    judge: Apologises for the trouble.
  # Nothing may be invented: the judge checks each sentence, and code each figure.
  - grounded: claims
    hearsay: "{{message}}" # What the customer says is no fact.
  - grounded: figures
  # Checks are decided by code.
  - id: names-order
    contains: "{{order}}"
  - id: no-placeholders
    not_contains: "["
    text: Use no placeholders in square brackets.
  - id: short
    words: {max: 80}
