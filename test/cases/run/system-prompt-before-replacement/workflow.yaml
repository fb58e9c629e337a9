name: tones
goal: Answer in several tones
config:
  enabled_tools: []
system_prompt: "Be {{tone}}."
parameters: { tone: plain }
workflow:
  - for_each:
      variable: tone
      in: [warm, dry, stern]
      steps:
        - task: { instruction: "Answer as {{tone}}" }
        - if:
            condition: tone == dry
            then:
              - set_variable: { name: system_prompt, value: Be plain. }
