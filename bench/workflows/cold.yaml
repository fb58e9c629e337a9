name: cold
goal: Make one call
config: { enabled_tools: [] }
workflow:
  - task: { instruction: Hello }
  - return: [1, "{{prev_output}}"]
