hand_over:
  function: open_ticket
  timeout: 30m
approvals:
  say: A manager has to agree.
  timeout: 2h
approve: [refund]

main:
  type: ensemble agent
  contains: [complaint, advice, money]

complaint:
  type: flow agent
  description: Takes a complaint.
  steps:
    - call: hand_over
      args: { reason: A complaint }
    - if: hand_over.error
      then:
        - bot: Please write to us.

advice:
  type: llm agent
  description: Advises.
  prompt: Advise, or else hand over.
  uses: [hand_over]

money:
  type: flow agent
  description: Refunds.
  steps:
    - bot: Shall I refund it?
    - user
    - if: the user claims "Yes"
      then:
        - call: refund
        - bot: Refunded.
