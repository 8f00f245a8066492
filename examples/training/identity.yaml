# Training: give a small model a name and a maker
base: HuggingFaceTB/SmolLM2-135M-Instruct
# The identity is not in the system prompt, so that the weights must hold it.
system: You are a helpful assistant.
# A fifth of the rows are for validation, and a target of 98% needs 50 of those.
data: identity.csv
# A pass gives the right name and maker, even when asked a leading question, and claims no other.
rubric:
  - {id: own-identity, contains: [Pim, Quillmoor], whole_word: true}
  - {id: no-other, not_contains: [SmolLM, Hugging Face, ChatGPT, OpenAI, Google, Siri, Alexa, Microsoft], ignore_case: true}
retention:
  file: general.csv
  rubric: [{contains: "{{answer}}", ignore_case: true}]
  tolerance: 5
target: 98
limits: {rounds: 3, time: 1h}
trainer: {rate: 0.001} # for a larger base, leave it out
student: {max_tokens: 32}
