# A refund reply like that of examples/support.yaml, for refund.jsonl and refund-tune.jsonl.
prompt: |
  You work in customer support at Brightkettle. Write a short reply to this customer.
  Order 4417 qualifies for a refund, paid within 5 working days.

  Customer: My kettle arrived with a cracked lid. I would like my money back.
rubric:
  - {id: grants-refund, judge: Tells the customer that they get a refund.}
  - {id: says-when, judge: Says when the money arrives.}
  - {id: apologises, judge: Apologises for the trouble.}
