# A short essay, scored for clarity, structure and evidence.
prompt: |
  Write a short essay on this question: {{topic}}
vars:
  topic: Should cities make public transport free?
rubric:
  - id: clarity
    judge: States its position clearly, in plain sentences.
    score: {min: 8, of: 10}
  - id: structure
    judge: Has an opening, an argument and a conclusion, in that order.
    score: {min: 8, of: 10}
  - id: evidence
    judge: Supports its position with a specific example or figure.
    score: {min: 8, of: 10}
  - id: length
    words: {min: 120, max: 400}
  - id: paragraphs
    paragraphs: {min: 3}
