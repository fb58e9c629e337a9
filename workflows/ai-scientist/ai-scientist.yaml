name: ai_scientist
goal: Develop a research idea, and write it up as a paper whose references are real

config:
  model: gpt-6-sol
  enabled_tools: []

inputs:
  topic: string
  results: string
  ideas: integer
  rounds: integer

parameters:
  results: ""
  ideas: 3
  rounds: 2

requires:
  - { condition: isNonEmptyString(topic), message: The topic is empty. }
  - { condition: ideas >= 1 and rounds >= 0, message: "ideas must be at least 1, and rounds at least 0." }

returns: { title: string, pdf: string, references: "string[]", unsupported: "string[]" }

workflow:
  - call:
      module: modules/thinker.yaml
      parameters: { topic: "{{topic}}", results: "{{results}}", ideas: "{{ideas}}", rounds: "{{rounds}}" }
      save_as: thought
  - call:
      module: modules/writer.yaml
      parameters: { idea: "{{thought.idea}}", related: "{{thought.related}}", results: "{{results}}" }
