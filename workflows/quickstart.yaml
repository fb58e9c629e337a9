name: quickstart
goal: Explain a topic clearly, then improve the explanation from a review

config:
  enabled_tools: []

parameters:
  topic: why the sea has two high tides a day

workflow:
  - task:
      name: draft
      instruction: Explain {{topic}} in three sentences, for a curious twelve-year-old.
      save_as: draft

  - task:
      name: review
      instruction: |
        Is this explanation clear or confusing to a twelve-year-old? Give one short piece of advice.

        {{draft}}
      output: { verdict: clear | confusing, advice: string }
      save_as: review

  - if:
      condition: review.verdict == confusing
      then:
        - task:
            name: rewrite
            instruction: |
              Rewrite this explanation in three sentences. Follow this advice: {{review.advice}}

              {{draft}}
            save_as: draft

  - return: draft
