name: mail
goal: Answer a stranger's mail about their orders, and pass on to staff what needs a person
tools: [shop.ts]
inputs:
  sender: string, The address that the mail server has authenticated
  mail: string
untrusted: [mail]
config:
  enabled_tools: [findOrders, send]
  bind: { findOrders: { customer: "{{sender}}" } }

workflow:
  - task:
      name: sort
      instruction: "What kind of mail is this? {{mail}}"
      output: question | complaint | spam
      enabled_tools: []
      save_as: kind
  - switch:
      variable: kind
      cases:
        question:
          - task:
              name: answer
              instruction: "Write an answer to this mail, from the sender's orders: {{mail}}"
              enabled_tools: [findOrders]
              save_as: reply
          - tool: { name: send, arguments: { to: "{{sender}}", body: "{{reply}}" } }
        complaint:
          - tool: { name: send, arguments: { to: staff@example.com, body: "From {{sender}}: {{mail}}" } }
        spam: []
  - return: kind
