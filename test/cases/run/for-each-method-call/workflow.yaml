name: tags
goal: Go over the parts of a field
config:
  enabled_tools: []
parameters: { post: { tags: "Sea,Sky,Sand", most: 1 } }
workflow:
  - for_each:
      variable: tag
      in: post.tags.split(',')
      limit: post.most + 1
      steps:
        - switch:
            variable: tag.lower()
            cases:
              sea:
                - task: { instruction: Swim }
            default:
              - task: { instruction: "Look at the {{tag}}" }
