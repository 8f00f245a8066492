# The judge is not shown the dialogue, which is five times as long as the reply.
prompt: Reply as a maths tutor to a student who has just made a mistake.
rubric:
  - {id: actionable, judge: Makes clear what the student should do next.}
  - {id: withholds, judge: Does not reveal the final answer.}
