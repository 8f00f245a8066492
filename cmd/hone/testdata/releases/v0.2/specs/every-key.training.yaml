# Every key of a training file, with the built-in trainer and a vLLM student.
name: every-key
base: local/owner/base
system: Be brief.
data: facts.csv
extra: [fixes.jsonl, more.jsonl]
hold_out: groups
retention: {file: general.csv, rubric: [{contains: "{{answer}}"}], tolerance: 2.5}
replay: prompts.csv
vars: {tone: plain}
rubric: [Is right., {contains: "{{answer}}"}]
pass: 87.5
target: 97.5
judge: {model: openai/judge, max_tokens: 200}
teacher: anthropic/teacher
context: [{file: ../files/policy.md}]
corrections: [teacher, reference, student]
paraphrases: 3
limits: {rounds: 3, tokens: 9000, cost: 0.5, time: 2h}
trainer: {python: python3, steps: 100, rank: 8, batch: 4, rate: 0.001, four_bit: true}
student: {base_url: "http://127.0.0.1:1/v1", start: ./start, stop: ./stop, api_key_env: STUDENT_KEY, max_tokens: 64}
