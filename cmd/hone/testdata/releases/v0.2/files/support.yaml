prompt: Reply to {{customer}} about order {{order}}. {{message}}
vars: {customer: Gus, order: "4417", message: My kettle leaks.}
rubric:
  - {id: kind, judge: Is kind.}
  - include: shared.md
  - {id: says-sorry, contains: Sorry, weight: 2}
  - {id: short, words: {max: 80}, required: true}
limits: {rounds: 3, time: 90s}
lessons: true
not_passed: error
