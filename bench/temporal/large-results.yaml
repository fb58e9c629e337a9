name: large_results
goal: Call a tool with large results many times in one step
tools: [look-up.ts]
config: { model: gpt-5.4-mini, enabled_tools: [look_up], max_tool_calls_per_step: 1000 }
inputs: { size: integer }
workflow:
  - task: { instruction: "Look up {{size}} things" }
  - return: [1, "{{prev_output}}"]
