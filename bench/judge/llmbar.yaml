# For LLMBar's pairs, whose instruction is in the column `input`.
prompt: "{{input}}"
rubric:
  - {id: follows, judge: "Does exactly what the task asks, and does it correctly."}
