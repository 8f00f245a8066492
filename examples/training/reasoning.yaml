# Training: teach a small model to apply a rule, and to show its working
base: HuggingFaceTB/SmolLM2-135M-Instruct
system: You are the assistant of Quillmoor.
# Each row is a problem of its own, so the held-out ones have never been seen.
data: reasoning.csv
# A pass shows the sum that it rests on, and ends in the right result.
rubric:
  - {id: shows-working, regex: '\d+ \+ \d+ = \d+'}
  - {id: right-result, ends_with: "Answer: {{answer}}"}
retention:
  file: general.csv
  rubric: [{contains: "{{answer}}", ignore_case: true}]
  tolerance: 5
corrections: [student, reference] # its own working first, where it finds any that passes
target: 98
limits: {rounds: 3, time: 1h}
trainer: {steps: 80, rate: 0.001} # for a larger base, leave the rate out
student: {max_tokens: 64}
