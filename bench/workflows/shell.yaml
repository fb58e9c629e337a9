name: shell
goal: Make one call, and run one command in the sandbox
config: { enabled_tools: [] }
workflow:
  - tool: { name: shell_run, arguments: { text: echo hello } }
  - task: { instruction: Hello }
  - return: [1, "{{prev_output}}"]
