x-return: &return
  user: I want to return A1
  model:
    send_back: { data: { order: A1 } }
  bot: Please post it.

defaults:
  real_tools: [pay]
  also_under: all

tests:
  - name: goes on while the workflow waits, and says the result when it comes
    turns:
      - *return
      - <<: *return
        model:
          send_back: { data: { order: B2 } }
        bot: { contains: I am still waiting }
      - { user: Tea please, model: { tea: {} }, bot: Milk? }
      - event: { name: parcel, payload: { worth: 20 } }
        bot: [20 is paid back for A1., Milk?]
      - { user: A drop, model: { tea: {} }, bot: Here you are. }
    expect:
      tool_calls: { pay: [{ order: A1, amount: 20 }] }

  - name: reads out again what the result has changed
    turns:
      - *return
      - { user: Spend my credit, model: { spend: {} }, bot: "Spend all of []?" }
      - event: { name: parcel, payload: { worth: 20 } }
        bot: [20 is paid back for A1., "Spend all of [20]?"]

  - name: says that it failed, long after the conversation has closed
    turns:
      - *return
      - { wait: 7d, expect: { closed: true } }
      - { wait: 7d, bot: The parcel for A1 never came. }

  - name: holds the chatbot's rules and guardrails for the workflow and its result
    turns:
      - *return
      - wait: 2d
      - event: { name: parcel, payload: { worth: 770 } }
        operator: yes
        bot: I cannot say that.
        expect: { approvals: 1, tool_calls: { pay: 1 } }

  - name: keeps waiting after an event that does not fit
    turns:
      - *return
      - event: { name: parcel, payload: { worth: much } }
        expect: { failure: worth }
      - event: { name: parcel, payload: { worth: 5 } }
        bot: 5 is paid back for A1.
