# The bank as spexc 0.1.0 shipped it. The engine alone must repair these conversations.
x-greeting: &greeting
  user: /init
  bot: { contains: Hello. }

x-asked-to-sign-in: &asked { contains: Please give your customer number }

x-signed-in: &signed-in
  - *greeting
  - &ask-balance
    user: What is my balance?
    model: { balance: {} }
    bot: *asked
  - &sign-in
    user: 1001, and the code is 4826.
    model:
      sign_in: { data: { number: "1001", code: "4826" } }
    bot: Your balance is $1,250.00.

x-pay-rent: &pay-rent
  user: Pay my landlord 800 dollars.
  model:
    transfer: { data: { payee: landlord, amount: 800 } }
  bot: &read-out Shall I send $800.00 to landlord?

defaults:
  real_tools: [check_code, read_account, check_transfer, send_transfer, block_card]

tests:
  - name: asks for a sign-in after a goodbye, and offers no abandoned transfer
    turns:
      - *signed-in
      - *pay-rent
      - user: That is all, bye.
        model:
          main: { status: exit }
        bot: { contains: you are signed out }
        expect: { closed: true }
      - <<: *ask-balance
        bot: [{ contains: Hello. }, *asked]
        expect:
          requests: { main: { messages: { lacks: [{ contains: landlord }] } } }
      - *sign-in
      - { user: I want to make a payment., model: { transfer: {} }, bot: { contains: Whom would you like to pay } }
    expect:
      tool_calls: { send_transfer: 0 }

  - name: serves a side request at the read-out, and reads out again
    turns:
      - *signed-in
      - *pay-rent
      - user: Is there a fee for that?
        model:
          help: { bot: There is none., from: Payments abroad are free }
        bot: [{ contains: There is none. }, *read-out]
      - <<: *ask-balance
        bot: ["Your balance is $1,250.00.", *read-out]
      - user: Back to my transfer.
        model:
          transfer: { status: neither }
        bot: *read-out
        expect:
          tool_calls: { send_transfer: 0 }
      - { user: "Yes", model: { transfer: {} }, bot: Sent. Your balance is now $450.00. }

  - name: takes no branch for a customer who is unsure
    turns:
      - *signed-in
      - { user: I have lost my card., model: { lost_card: {} }, bot: { contains: Did anyone else use it? } }
      - user: I don't know, how would I tell?
        model:
          lost_card: { status: neither, bot: Look at your payments. }
        bot: [Look at your payments., { contains: Did anyone else use it? }]
    expect:
      tool_calls: { block_card: 1 }
