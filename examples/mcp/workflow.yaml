# The judge gets its organisation's context from the MCP tool workflow.init.
prompt: |
  Write two sentences to tell customers that the shop is down for an hour tonight. Sign it.
context:
  - mcp: {command: go run ./server, tool: workflow.init}
    for: [judge]
rubric:
  - id: house-style
    judge: Is signed as the organisation's style guide asks.
    feedback: Sign it "The Brightkettle team".
  - id: short
    words: {max: 60}
