name: fanout
goal: Make many independent calls
config: { enabled_tools: [] }
inputs: { size: integer }
workflow:
  - for_each:
      variable: index
      in: range(size)
      concurrency: 100
      collect: replies
      steps:
        - task: { instruction: "Item {{index}}" }
  - set_variable: { name: summary, value: "[len({{replies}}), {{replies}}[-1]]" }
  - return: summary
