name: reviews
goal: Draft, review four ways, and merge, written with no `parallel`
config: { enabled_tools: [] }
workflow:
  - task: { instruction: Draft, save_as: draft }
  - task: { instruction: "Style of {{draft}}", save_as: style }
  - task: { instruction: "Facts of {{draft}}", save_as: facts }
  - task: { instruction: "Logic of {{draft}}", save_as: logic }
  - task: { instruction: "Tone of {{draft}}", save_as: tone }
  - task: { instruction: "Merge {{style}} {{facts}} {{logic}} {{tone}}" }
