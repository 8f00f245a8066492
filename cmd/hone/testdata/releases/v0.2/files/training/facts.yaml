base: opaque
data: facts.csv
context:
  - file: ../policy.md
rubric:
  - {id: states, contains: "{{answer}}"}
  - {id: plain, judge: Is plain.}
judge: openai/examiner
teacher: openai/teacher
paraphrases: 0
trainer: {command: sh trainer.sh}
student: {command: sh student.sh}
