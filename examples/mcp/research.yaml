# A research task. The search uses {{feedback}}, so it runs again before each revision.
prompt: |
  Answer from the search results alone, in at most three sentences: {{input}}
vars:
  input: How do I descale the kettle?
context:
  - mcp: {command: go run ./server, tool: search, args: {query: "{{input}} {{feedback}}"}}
    as: results
rubric:
  - id: answers
    judge: Says what to put in the kettle.
  - id: warranty
    contains: 24 months
    hidden: true
    feedback: Also say how long the warranty lasts.
