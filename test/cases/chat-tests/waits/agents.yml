tools: [returns.yaml, tools.ts]
approve: [{ tool: pay, when: amount > 100 }]

main:
  type: ensemble agent
  contains: [send_back, tea, spend]
  guardrails: { after: [no_sevens] }
  exit: { close_after: 1h }

no_sevens:
  type: flow agent
  steps:
    - if: re.match(".*77", _bot_reply)
      then:
        - bot: I cannot say that.
        - return: error

send_back:
  type: flow agent
  description: Takes a return.
  args: { order: string }
  steps:
    - bot: Please post it.
    - call: returns
      args: { order: order }
    - if: returns.error
      then:
        - bot: The parcel for ${order} never came.
      else:
        - bot: ${returns.paid} is paid back for ${order}.
        - set: { main._credit: returns.paid }

spend:
  type: flow agent
  description: Spends the credit.
  steps:
    - bot: Spend all of [${main._credit}]?
    - user
    - if: the user claims "Yes"
      then: [{ bot: Spent. }]

tea:
  type: flow agent
  description: Serves tea.
  steps:
    - bot: Milk?
    - user
    - bot: Here you are.
