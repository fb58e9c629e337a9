name: chain
goal: Make calls that each depend on the last
config: { enabled_tools: [] }
inputs: { size: integer }
workflow:
  - for_each:
      variable: index
      in: range(size)
      collect: replies
      steps:
        - task: { instruction: "Continue {{prev_output}}" }
  - set_variable: { name: summary, value: "[len({{replies}}), {{replies}}[-1]]" }
  - return: summary
