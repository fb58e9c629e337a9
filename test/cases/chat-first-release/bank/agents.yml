tools: [tools.py]

main:
  type: ensemble agent
  description: The assistant of a retail bank.
  contains: [help, balance, transfer, lost_card, spending, loans, colleague]
  strategy: A lost or stolen card comes before anything else in the message.
  guardrails:
    after: [no_card_numbers]
  steps:
    - bot: Hello. I can help with your balance, payments, card or a loan.
  fallback:
    say: I did not follow that. You can ask about your account, or ask for a person.
    limit: 3
    farewell: { agent: sign_out }
  exit:
    reminders:
      - { after: 1m, say: Are you still there? }
      - { after: 4m, say: I will close this chat in a minute. }
    close_after: 5m
    farewell: { agent: sign_out }

no_card_numbers:
  type: flow agent
  steps:
    - if: re.match("(?s).*(\d[ -]?){16}", _bot_reply)
      then:
        - bot: I cannot show a full card number in this chat.
        - return: error

help:
  type: kb agent
  description: Answers general questions on fees, limits and opening hours.
  faq:
    - q: What does it cost to use my card abroad?
      a: Payments abroad are free. Cash from a machine abroad costs $3.
    - q: How much can I transfer?
      a: Up to $2,000 at a time in this chat, to a payee that you have saved in the app.
    - q: When are the branches open?
      a: From 9 to 5 on weekdays, and until noon on Saturdays.

# A model can fill in any declared arg, so who is signed in is kept in `_customer`, which only a step can set.
sign_in:
  type: flow agent
  description: Checks the customer's number and the code from their app.
  args: [number, code]
  steps:
    - if: _customer != None
      then:
        - return: success
    - label: ask
    - if: number == None or code == None
      then:
        - bot: Please give your customer number, and the code that your app shows.
        - user
        - next: ask
    - call: check_code
      args: { number: number, code: code }
    - if: check_code.success
      then:
        - set: { _customer: check_code.customer, code: null }
        - return: success
    - set: { number: null, code: null }
    - bot: That number and code do not go together.
    - next: ask
      tries: 2
    - bot: I cannot sign you in here.
    - call: colleague
    - return: error, the customer could not sign in

sign_out:
  type: flow agent
  steps:
    - set: { sign_in._customer: null, sign_in.number: null }
    - bot: I have closed this chat, and you are signed out. Goodbye.

balance:
  type: flow agent
  description: Tells the customer their balance.
  steps:
    - call: sign_in
    - call: read_account
      args: { customer: sign_in._customer }
    - bot: Your balance is ${read_account.balance}.

transfer:
  type: flow agent
  description: Sends an amount of dollars to a payee.
  args: [payee, amount]
  steps:
    - call: sign_in
    - label: ask
    - if: payee == None or amount == None
      then:
        - bot: Whom would you like to pay, and how much?
        - user
        - next: ask
    - call: check_transfer
      args: { customer: sign_in._customer, payee: payee, amount: amount }
    - if: check_transfer.error
      then:
        - next: cancel
    - set: { _payee: payee, _amount: amount }
    - bot: Shall I send ${check_transfer.summary}?
    - user
    # A yes that changes the payment is no yes to the one that was read out.
    - if: payee != _payee or amount != _amount
      then:
        - next: ask
    - else if: the user claims "Yes", "Send it"
      then:
        - call: send_transfer
          args: { customer: sign_in._customer, payee: _payee, amount: _amount }
        - if: send_transfer.error
          then:
            - bot: I cannot tell whether that went through. Please look at your balance before you try again.
        - set: { payee: null, amount: null }
        - return: success
    - next: cancel

  cancel:
    - set: { payee: null, amount: null }
    - bot: No money has moved.

lost_card:
  type: flow agent
  description: Blocks a card that is lost or stolen, and has a new one sent.
  steps:
    - call: sign_in
    - call: block_card
      args: { customer: sign_in._customer }
    - bot: Your card ending in ${block_card.digits} is blocked, and a new one is on its way. Did anyone else use it?
    - user
    - if: the user claims "Yes", "There is a payment that I did not make"
      then:
        - call: colleague
      else:
        - bot: Good. There is nothing more that you need to do.

# The steps fetch the payments. Given the function, a model could ask for another customer's.
spending:
  type: llm agent
  description: Answers questions on the customer's own recent payments.
  steps:
    - call: sign_in
    - call: read_account
      args: { customer: sign_in._customer }
  prompt: |
    Answer the customer's question from their recent payments alone: ${read_account.payments}
    Your task is complete with each answer. If they dispute a payment, hand over to colleague.

loans:
  type: llm agent
  description: Works out what a personal loan would cost.
  args: [dollars, months]
  uses: [quote_loan]
  prompt: |
    Find out how many dollars the customer wants to borrow, and for how many months. Then call quote_loan, and give its figures.
    Never work out a figure yourself, or promise a loan. If they want to apply, hand over to colleague.

colleague:
  type: flow agent
  description: Has a person call back, for a dispute, a complaint or an application, or when the customer asks for one.
  steps:
    - call: request_call
      args: { customer: sign_in._customer, message: _user_input }
