# Every key of a spec, in each form that it takes.
$schema: hone.schema.json
name: every-key
prompt: Reply to {{customer}}.
system: Be brief.
vars: {customer: Ada, order: 4417, urgent: true, most: 80}
pass: 87.5
strategy: revise
steer: false
not_passed: return
lessons: true
extract: code
limits: {rounds: 3, tokens: 9000, cost: 0.5, time: 90s}
writer:
  model: openai/writer
  base_url: http://127.0.0.1:1/v1
  api_key_env: WRITER_KEY
  max_tokens: 200
  temperature: 0.7
  effort: low
  price: {input: 1, output: 2.5, cache_write: 1.25, cache_read: 0.1}
  headers: {X-Team: support}
  headers_env: {X-Key: TEAM_KEY}
  query: {api-version: 1}
  body: {top_k: 20}
judge: {model: local/owner/judge, adapter: adapter.gguf, method: yes-no, threshold: 0.8}
escalate: {command: cat}
context:
  - {file: ../files/policy.md, as: policy, for: judge}
  - {command: echo text, env: TEAM_KEY, for: [writer, judge]}
  - {command: echo text, env: [TEAM_KEY, WRITER_KEY]}
  - mcp: {command: ./server, env: [TEAM_KEY], tool: search, args: {query: "{{customer}}"}}
  - mcp: {url: "http://127.0.0.1:1/mcp", headers: {X-Team: support}, headers_env: {X-Key: TEAM_KEY}, resource: "doc://guide"}
rubric:
  - Is kind.
  - include: ../files/shared.md
  - {id: clear, judge: Is clear., score: {min: 7.5, of: 10}, reference: Hello., on_fail: stop}
  - {contains: Hello, text: Greet., weight: 2.5, required: true, on_fail: revise}
  - {contains: [4417, refund], ignore_case: true, whole_word: true, when: vars.urgent == "true"}
  - {not_contains: secret, hidden: true, feedback: Leave that out., required: "{{urgent}}", weight: "{{most}}"}
  - not_contains: [one, two]
  - contains_any: [one, two]
  - one_of: [yes, no]
  - starts_with: Hello
  - ends_with: 1
  - equals: 42
  - regex: '\d+'
  - not_regex: '!{2}'
  - count: {text: refund, min: 1, max: 2, ignore_case: true, whole_word: true}
  - count: {regex: '\d+', max: "{{most}}"}
  - keeps: {from: "{{order}}", regex: '\d+', ignore_case: true, whole_word: true}
  - words: 12
  - words: "{{most}}"
  - words: {min: 1, max: "{{most}}"}
  - chars: {min: 1, max: 500}
  - sentences: {min: 1, max: 5}
  - paragraphs: 1
  - lines: {max: 9}
  - bullets: {max: 3}
  - case: lower
  - case: upper
  - language: en
  - json: true
  - json: ../files/reply.schema.json
  - json: {type: object, required: [reply]}
  - expr: len(draft) > 3
  - {command: "true", timeout: 5s, sandbox: false}
