# Training: teach a small model your facts
base: HuggingFaceTB/SmolLM2-135M-Instruct
system: You are the assistant of Quillmoor.
# The rows of a group ask for one fact in different words, and hone holds some of them out.
data: knowledge.csv
# A pass states the fact, in too few words to be a list of guesses.
rubric:
  - {id: states-the-fact, contains: "{{answer}}", ignore_case: true, whole_word: true}
  - {id: no-guessing, words: {max: 15}}
retention:
  file: general.csv
  rubric: [{contains: "{{answer}}", ignore_case: true}]
  tolerance: 5
target: 98
limits: {rounds: 3, time: 1h}
trainer: {rate: 0.001} # for a larger base, leave it out
student: {max_tokens: 32}
