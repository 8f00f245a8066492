prompt: Reply to {{customer}}, whose kettle leaks.
context:
  - file: policy.md
rubric:
  - {id: shape, json: reply.schema.json}
  - {id: kind, judge: Is kind.}
