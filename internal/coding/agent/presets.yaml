# The coding agents that --agent names. A command has the prompt on stdin and in
# the file $HONE_PROMPT. $HONE_COST is what is left of the limit on cost, if any,
# and $HONE_TESTS the test command. `inside` is added in hone's sandbox, which then
# takes the place of the agent's own checks, and `outside` under --no-sandbox.
# What it prints as JSON, and writes to $HONE_LOG, makes one array of events.
# The other values are GJSON paths into that array; numbers are summed.
claude:
  command: >-
    claude -p --output-format json --permission-mode acceptEdits --permission-prompts none
    --no-session-persistence ${HONE_COST:+--max-budget-usd $HONE_COST}
  inside: --allowedTools=Bash
  outside: '"--allowedTools=Bash($HONE_TESTS)"'
  writes: [.claude, .claude.json, .cache/claude, .local/state/claude]
  done: '"type": ?"result"'
  reply: '#(type=="result")#.result'
  failure: '#(is_error==true)#.[subtype,result]'
  input: '#.modelUsage.@values.#.[inputTokens,cacheReadInputTokens,cacheCreationInputTokens]'
  output: '#.modelUsage.@values.#.outputTokens'
  cost: '#.total_cost_usd'
codex:
  command: codex exec --json --ephemeral
  # Its own sandbox cannot start inside another. As a setting, this gives way to a user's --sandbox.
  inside: -c sandbox_mode=danger-full-access
  outside: -c sandbox_mode=workspace-write
  last: '-'
  writes: [.codex]
  done: '"type": ?"turn\.(completed|failed)"'
  reply: '#(item.type=="agent_message")#.item.text'
  failure: '#(type=="turn.failed")#.error.message'
  input: '#(type=="turn.completed")#.usage.input_tokens'
  output: '#(type=="turn.completed")#.usage.output_tokens'
opencode:
  command: opencode run --format json --auto
  last: '"$(cat "$HONE_PROMPT")"'
  writes: [.config/opencode, .local/share/opencode, .local/state/opencode, .cache/opencode]
  done: '"reason": ?"stop"'
  reply: '#(type=="text")#.part.text'
  failure: '#(type=="error")#.error.[name,data.message]'
  input: '#(type=="step_finish")#.part.tokens.[input,cache.read,cache.write]'
  output: '#(type=="step_finish")#.part.tokens.[output,reasoning]'
  cost: '#(type=="step_finish")#.part.cost'
qwen:
  command: qwen --output-format json --approval-mode auto-edit
  inside: --allowed-tools=run_shell_command
  outside: '"--allowed-tools=run_shell_command($HONE_TESTS)"'
  last: -p "$(cat "$HONE_PROMPT")" </dev/null
  writes: [.qwen]
  done: '"type": ?"result"'
  reply: '#(type=="result")#.result'
  failure: '#(is_error==true)#.[subtype,error.message]'
  input: '#(type=="result")#.usage.input_tokens'
  output: '#(type=="result")#.usage.output_tokens'
aider:
  command: >-
    BROWSER=true aider --message-file "$HONE_PROMPT" --yes-always --no-auto-commits --no-dirty-commits --no-gitignore
    --no-check-update --no-show-release-notes --no-show-model-warnings --no-detect-urls --no-suggest-shell-commands
    --no-pretty --no-analytics --analytics-log "$HONE_LOG" </dev/null
  writes: [.aider]
  # Aider exits 0 when its model cannot be reached.
  failure_line: '(?m)^litellm\.\w+(Error|Timeout).*'
  input: '#(event=="message_send")#.properties.prompt_tokens'
  output: '#(event=="message_send")#.properties.completion_tokens'
  cost: '#(event=="message_send")#.properties.cost'
