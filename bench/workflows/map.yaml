name: map
goal: Summarise 20 items, written with no `concurrency`
config: { enabled_tools: [] }
workflow:
  - set_variable: { name: notes, value: [] }
  - for_each:
      variable: index
      in: range(20)
      steps:
        - task: { instruction: "Item {{index}}", save_as: note }
        - set_variable: { name: notes, value: "{{notes}} + [{{note}}]" }
  - return: notes
