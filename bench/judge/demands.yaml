# Sentences of replies to customers who demand things. They are model-written and model-labelled.
rubric:
  - {id: claims, grounded: claims, from: "{{source}} {{message}}", hearsay: "{{message}}"}
