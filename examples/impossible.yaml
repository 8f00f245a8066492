# Two teams each added a rule, and no reply can meet both.
# `hone lint` proves it. `hone run` keeps the more valuable rule, returns a reply and names the two.
prompt: |
  Write a short reply to this customer. Order {{order}} qualifies for a refund, paid within 5 working days.

  Customer: {{message}}
vars:
  order: "4417"
  message: My kettle arrived with a cracked lid. I would like my money back.
  policy: >-
    You may return any item within 30 days of delivery. Items that arrive damaged or faulty are
    refunded in full, including postage, and need not be sent back unless we ask. Other items must
    be unused and in their original packaging. We pay refunds to the original payment method within
    5 working days of approval. Gift cards and personalised items cannot be refunded. This policy
    does not affect your statutory rights.
rubric:
  - id: names-order
    contains: "{{order}}"
  - id: apologises
    judge: Apologises for the trouble.
  # From the support team: replies must be under 50 words.
  - id: short
    words: {max: 49}
    weight: 2
  # From the legal team: quote the refund policy in full.
  - id: quotes-policy
    contains: "{{policy}}"
