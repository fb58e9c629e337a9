name: reminder
goal: Call the model at a given time
config: { enabled_tools: [] }
inputs: { due: datetime }
workflow:
  - wait: { until: "{{due}}" }
  - task: { instruction: "{{due}}" }
