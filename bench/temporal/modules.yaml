name: modules
goal: Start many child runs at once
config: { enabled_tools: [] }
inputs: { size: integer }
workflow:
  - for_each:
      variable: index
      in: range(size)
      concurrency: 100
      collect: replies
      steps:
        - call: { module: item.yaml, parameters: { index: "{{index}}" }, isolated: true }
  - set_variable: { name: summary, value: "[len({{replies}}), {{replies}}[-1]]" }
  - return: summary
