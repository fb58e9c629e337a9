x-complain: &complain
  user: This is awful
  model: { complaint: {} }
  bot: { contains: I am passing you to a colleague }
  expect: { handed_over: true }

x-refund: &refund
  - { user: A refund, model: { money: {} }, bot: Shall I refund it? }
  - { user: "Yes", model: { money: {} }, bot: A manager has to agree. }

defaults:
  real_tools: [open_ticket, refund]
  also_under: all

tests:
  - name: stays silent once a person has replied
    turns:
      - *complain
      - { user: Hello?, model: { main: { status: person } }, bot: { contains: No colleague has answered yet } }
      - { person: How can I help?, bot: How can I help? }
      - { user: It broke, bot: [], expect: { model_calls: 0 } }
      - { hand_back: true, bot: You are talking to the chatbot again., expect: { handed_over: false } }
      - { user: A refund, model: { money: {} }, bot: Shall I refund it? }
    expect:
      tool_calls:
        open_ticket:
          - { reason: A complaint, transcript: [{ role: user, text: This is awful }] }
          - { message: Hello? }
          - { message: It broke }

  - name: takes the conversation back if nobody answers, however often the user writes
    turns:
      - *complain
      - { wait: 20m, bot: [] }
      - { user: Hello?, model: { main: { status: person } }, bot: { contains: No colleague has answered yet } }
      - { wait: 10m, bot: { contains: no colleague has been able to answer } }
    expect: { handed_over: false }

  - name: serves while the person is awaited, and drops its question when they reply
    turns:
      - *complain
      - { user: A refund, model: { money: {} }, bot: Shall I refund it? }
      - { person: I have refunded it. }
      - { hand_back: true }
      - { user: "Yes", expect: { approvals: 0 } }

  - name: says so if the hand-over fails, and carries on
    turns:
      - <<: *complain
        tools:
          open_ticket: { fail: the desk is down }
        bot: [{ contains: I have nobody to pass you to }, Please write to us.]
        expect: { handed_over: false }

  - name: lets a model hand over
    turns:
      - user: Is it legal?
        model:
          advice: { calls: [{ name: hand_over, arguments: { reason: Law } }], bot: "" }
        bot: [{ contains: I am passing you }]
    expect: { handed_over: true }

  - name: declines a call that nobody approves in time
    turns:
      - *refund
      - { wait: 119m, bot: [] }
      - { wait: 1m, bot: "Sorry, that has not been approved." }
      - *refund
    expect:
      tool_calls: { refund: 0 }
