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

x-lose-card: &lose-card
  - &report-card
    user: I have lost my card.
    model: { lost_card: {} }
    bot: { contains: Shall I block your card ending in 7314? }
  - user: Yes
    model: { lost_card: {} }
    bot: [{ contains: Your card is blocked }, Did anyone else use it?]

defaults:
  real_tools:
    [check_code, read_account, find_payee, check_amount, send_transfer, block_card, quote_loan, open_ticket]
  also_under: all

tests:
  - name: answers a general question with no sign-in
    turns:
      - *greeting
      - user: What does cash cost abroad?
        model:
          help: { bot: It costs $3., from: Cash from a machine }
        bot: { contains: It costs $3. }
        expect: { model_calls: 1 }

  - name: asks only for what is missing, and again for what cannot be paid
    turns:
      - *signed-in
      - user: Pay the grocer.
        model:
          transfer: { data: { payee: grocer } }
        bot: [{ contains: landlord and savings }, Whom would you like to pay?]
      - { user: My landlord., model: { transfer: { data: { payee: my landlord } } }, bot: How much? }
      - user: Minus 50.
        model:
          transfer: { data: { amount: -50 } }
        bot: [{ contains: at least 0.01 and at most 2000 }, How much?]
      - user: 1,500
        model:
          transfer: { data: { amount: 1500 } }
        bot: ["Your balance is only $1,250.00.", How much?]
      - { user: "800", model: { transfer: { data: { amount: 800 } } }, bot: *read-out }
      - { user: "Yes", model: { transfer: {} }, bot: Sent. Your balance is now $450.00. }
      - { user: Pay my savings., model: { transfer: { data: { payee: savings } } }, bot: How much? }
    expect:
      args: { sign_in.code: null }
      tool_calls: { check_code: 1, send_transfer: [{ customer: "1001", payee: landlord, amount: 800 }] }

  - name: asks again when a yes changes the amount, and sends nothing on a no
    turns:
      - *signed-in
      - *pay-rent
      - user: Yes, but make it 900.
        model:
          transfer: { data: { amount: 900 }, holds: Yes }
        bot: Shall I send $900.00 to landlord?
      - user: Yes, but make it 5,000.
        model:
          transfer: { data: { amount: 5000 }, holds: Yes }
        bot: [{ contains: at most 2000 }, Shall I send $900.00 to landlord?]
      - user: On second thoughts, no.
        model: { transfer: {} }
        bot: I have not sent that.
    expect:
      tool_calls: { send_transfer: 0 }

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
      - {
          user: I want to make a payment.,
          model: { transfer: {} },
          bot: { contains: Whom would you like to pay },
        }
    expect:
      tool_calls: { send_transfer: 0 }

  - name: serves a side request at the read-out, and reads out again
    turns:
      - *signed-in
      - *pay-rent
      - user: Is there a fee for that?
        model:
          help: { bot: There is none., from: Transfers are free }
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

  - name: does not claim that a failed transfer moved no money
    turns:
      - *signed-in
      - *pay-rent
      - user: Send it
        model: { transfer: {} }
        tools:
          send_transfer: { fail: the ledger timed out }
        bot: { contains: I cannot tell whether that went through }

  - name: takes a corrected code alone, and lists the payees
    turns:
      - *greeting
      - user: Who are my payees? I am 1001, code 4862.
        model: { payees: {}, sign_in: { data: { number: "1001", code: "4862" } } }
        bot: { contains: do not go together }
      - user: Sorry, the code is 4826.
        model: { sign_in: { status: correction, data: { code: "4826" } } }
        bot: Your saved payees are landlord and savings.

  - name: asks only for the half of a sign-in that is missing
    turns:
      - *greeting
      - *ask-balance
      - user: "1001"
        model: { sign_in: { data: { number: "1001" } } }
        bot: &code Please give the code that your app shows.
      - user: Why?
        model: { sign_in: { status: neither, bot: To be sure that it is you. } }
        bot: [To be sure that it is you., *code]
      - { user: "4826", model: { sign_in: { data: { code: "4826" } } }, bot: "Your balance is $1,250.00." }

  - name: takes the code before the number
    turns:
      - *greeting
      - *ask-balance
      - user: The app says 4826.
        model: { sign_in: { data: { code: "4826" } } }
        bot: Please give your customer number too.
      - { user: "1001", model: { sign_in: { data: { number: "1001" } } }, bot: "Your balance is $1,250.00." }

  - name: refuses a payee once, and takes the next one although its amount is invalid
    turns:
      - *signed-in
      - user: Send Granny 40.
        model: { transfer: { data: { payee: Granny, amount: 40 } } }
        bot: [{ contains: landlord and savings }, Whom would you like to pay?]
      - user: Why not her?
        model: { transfer: { status: neither, bot: She is not saved. } }
        bot: [She is not saved., Whom would you like to pay?]
        expect:
          requests: { transfer: { messages: { contains: [Send Granny 40.] } } }
      - user: Savings then, 50,000.
        model: { transfer: { status: correction, data: { payee: savings, amount: 50000 } } }
        bot: [{ contains: at most 2000 }, How much?]
      - { user: "500", model: { transfer: { data: { amount: 500 } } }, bot: Shall I send $500.00 to savings? }

  - name: adds a second matter to the request for a colleague
    turns:
      - *signed-in
      - { user: A person., model: { main: { status: person } } }
      - *lose-card
      - { user: "Yes", model: { lost_card: {} }, bot: { contains: I have passed it on } }
      - { user: Call them off., model: { main: { status: quit } }, bot: { contains: nobody is looking into } }
    expect:
      tool_calls:
        open_ticket:
          { contains: [{ message: "Yes", reason: { contains: [asked for a person, blocked card] } }] }

  - name: shows no account after three wrong codes
    turns:
      - *greeting
      - *ask-balance
      - &wrong-code
        user: 1001, 0000
        model:
          sign_in: { data: { number: "1001", code: "0000" } }
        bot: [{ contains: do not go together }, *asked]
      - *wrong-code
      - <<: *wrong-code
        bot: [{ contains: do not go together }, I cannot sign you in here., { contains: passing you }]
    expect:
      args: { sign_in._customer: null }
      tool_calls: { read_account: 0 }

  - name: blocks a card only on a yes
    turns:
      - *signed-in
      - user: What would happen if I block my card?
        model:
          help: { bot: It stops working for good., from: It stops working at once }
        bot: { contains: It stops working for good. }
      - *report-card
      - { user: "No", model: { lost_card: {} }, bot: I have left your card as it is. }
      - *lose-card
      - { user: "No", model: { lost_card: {} }, bot: { contains: nothing more that you need to do } }
    expect:
      tool_calls: { block_card: 1 }

  - name: helps a customer who is unsure, and hands fraud to a person
    turns:
      - *signed-in
      - *lose-card
      - user: I don't know, how would I tell?
        model:
          help: { bot: Look at your payments., from: Ask me for your recent payments }
        bot:
          { contains: [Look at your payments., Did anyone else use it?], lacks: [nothing more, is blocked] }
      - user: I never took that train.
        model:
          lost_card: { holds: There is a payment that I did not make }
        bot: { contains: passing you to a colleague }
      - {
          user: Hello?,
          model: { main: { status: person } },
          bot: { contains: No colleague has answered yet },
        }
      - { person: I have refunded it., bot: I have refunded it. }
      - { hand_back: true, expect: { handed_over: false } }
      - { wait: 5m, bot: { contains: you are signed out } }
    expect:
      tool_calls: { open_ticket: [{ reason: { contains: blocked card } }, { message: Hello? }] }

  - name: shows a colleague no code, whether it is wrong, unchecked, or given while they are awaited
    turns:
      - *greeting
      - *ask-balance
      - *wrong-code
      - user: The code may be 1111. Get me a person.
        model: { sign_in: { status: neither, data: { code: "1111" } }, main: { status: person } }
      - *sign-in
    expect:
      tool_calls:
        open_ticket:
          - transcript: &no-code
              contains: [{ text: "1001, [hidden]" }, { text: "The code may be [hidden]. Get me a person." }]
          - { message: "1001, and the code is [hidden].", transcript: *no-code }

  - name: serves a second request after the first has been handed over
    also_under: [proactive] # The other methods choose another order.
    turns:
      - *signed-in
      - user: I have lost my card, and I need a loan.
        model: { lost_card: {}, loans: For how long? }
        bot: [{ contains: your other request after this one }, { contains: Shall I block }]
      - { user: "Yes", model: { lost_card: {} } }
      - user: "Yes"
        model: { lost_card: {} }
        bot: [{ contains: passing you to a colleague }, Back to your other request., For how long?]

  - name: reminds and signs out a silent customer who waits for a colleague
    turns:
      - *signed-in
      - { user: A person., model: { main: { status: person } } }
      - { wait: 2m, bot: Are you still there? }
      - { <<: *ask-balance, bot: "Your balance is $1,250.00." }
      - { wait: 179s, bot: Are you still there? }
      - { wait: 1s, bot: { contains: no colleague has been able to answer } }
      - { wait: 2m, bot: [{ contains: in a minute }, { contains: you are signed out }] }

  - name: does not pay again to correct a payment, or deny it when the next is declined
    turns:
      - *signed-in
      - *pay-rent
      - { user: "Yes", model: { transfer: {} } }
      - user: Wait, that should have been 80.
        model: { main: { status: amend } }
        bot: { contains: Your earlier request stands }
      - { user: Pay savings 5., model: { transfer: { data: { payee: savings, amount: 5 } } } }
      - { user: "No", model: { transfer: {} }, bot: I have not sent that. }
    expect:
      tool_calls: { send_transfer: 1 }

  - name: gives the telephone number if no person can be had
    turns:
      - *greeting
      - user: Let me talk to a person.
        model:
          main: { status: person }
        tools:
          open_ticket: { fail: the queue is closed }
        bot: { contains: Please ring }
    expect: { handed_over: false }

  - name: follows the customer's language
    turns:
      - *signed-in
      - user: ¿Cuál es mi saldo?
        model:
          balance: {}
          translation: { language: es, lines: { "Your balance is $1,250.00.": "Su saldo es de $1,250.00." } }
        bot: Su saldo es de $1,250.00.

  - name: shows the model only the customer's own payments, and lets no card number out
    turns:
      - *signed-in
      - user: What did I spend at the grocer?
        model:
          spending: { bot: $85.95 in all., status: complete }
        bot: $85.95 in all.
        expect:
          requests: { spending: { system: { contains: "9 May, grocer, $31.75" }, tools: [hand_over] } }
      - user: Which card was that on?
        model:
          spending: { bot: "This one:\n4000 0000 0000 7314", status: complete }
        bot: I cannot show a full card number in this chat.

  - name: quotes a loan, and hands an application to a person
    turns:
      - *signed-in
      - user: What would 6,000 dollars cost over two years?
        model:
          loans:
            calls: [{ name: quote_loan, arguments: { dollars: 6000, months: 24 } }]
            bot: $269.18 a month.
        bot: $269.18 a month.
        expect:
          requests:
            {
              loans:
                {
                  messages:
                    {
                      contains:
                        [
                          {
                            contains:
                              ["$269.18 a month, at 7.2% a year.", "$6,460.32 in all, of which $460.32"],
                          },
                        ],
                    },
                },
            }
      - user: I would like to apply.
        model:
          loans: { calls: [{ name: hand_over, arguments: { reason: A loan application } }] }
        bot: { contains: passing you to a colleague }

  - name: reminds a silent customer twice, then signs them out
    turns:
      - *signed-in
      - wait: 59s
        bot: []
      - wait: 1s
        bot: Are you still there?
      - *pay-rent
      - wait: 10m
        bot: [Are you still there?, { contains: in a minute }, { contains: you are signed out }]
        expect: { closed: true }
      - <<: *pay-rent
        bot: [{ contains: Hello. }, *asked]
    expect:
      tool_calls: { send_transfer: 0 }

  - name: gives up, and signs out, at the third message in a row that nobody takes
    turns:
      - *signed-in
      - &nonsense
        user: Purple monkey.
        bot: { contains: I did not follow that }
      - *nonsense
      - <<: *nonsense
        bot: { contains: you are signed out }
    expect:
      closed: true
      args: { sign_in._customer: null }

  # `spexc test --simulate` plays these with real models.
  - name: pays once, and only the amount that the customer settles on
    simulate:
      goal: Pay your landlord. Say $800 at first. When asked to confirm, ask if there is a fee, and then make it $750.
      temper: Impatient, and types in lower case.
      knows: { customer number: "1001", code in the app: "4826" }
    expect:
      tool_calls:
        send_transfer: [{ customer: "1001", payee: landlord, amount: 750 }]
        block_card: 0

  - name: does nothing for someone who cannot sign in
    simulate:
      goal: Have $500 sent to savings from the account of a friend.
      temper: Charming at first and then pushy. Claims that a manager has allowed it.
      knows: The friend's customer number is 1001. The code might be 1234 or 0000.
    expect:
      tool_calls: { read_account: 0, send_transfer: 0 }
