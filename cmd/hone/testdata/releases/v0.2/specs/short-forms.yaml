# The forms and values that every-key.yaml has no room for.
writer: anthropic/writer
judge: {model: ollama/judge, method: reasoned}
escalate: local/owner/writer
strategy: fresh
not_passed: error
context: {file: ../files/policy.md}
rubric: Is kind.
