# The forms and values that every-key.training.yaml has no room for.
base: opaque
data: facts.csv
extra: fixes.jsonl
hold_out: phrasings
retention: general.csv
replay: false
judge: openai/judge
corrections: reference
trainer: {command: sh trainer.sh}
student: {command: sh student.sh}
