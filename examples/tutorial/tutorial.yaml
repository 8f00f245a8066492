# The tutorial's spec: a first reply to a support ticket. It comes with tickets.csv.
prompt: |
  Reply to this customer of Brightkettle, a kitchen shop.
  Ticket {{ticket}}: {{message}}
vars:
  ticket: "4417"
  message: My kettle arrived with a cracked lid.
writer: local/ibm-granite/granite-4.0-350m
rubric:
  - {id: ticket, contains: "{{ticket}}"}
  - {id: short, words: {min: 15, max: 50}}
  - {id: asks, ends_with: "?", text: End with a question.}
  - {id: no-placeholder, not_contains: "[", text: Use no placeholders in square brackets.}
  - {id: figures, grounded: figures}
