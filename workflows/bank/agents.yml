tools: [tools.py]

# Whoever calls these, they act for the customer who has signed in, and for nobody until someone has.
bind:
  read_account: { customer: sign_in._customer }
  find_payee: { customer: sign_in._customer }
  check_amount: { customer: sign_in._customer }
  send_transfer: { customer: sign_in._customer }
  block_card: { customer: sign_in._customer }

hand_over:
  function: open_ticket
  timeout: 5m
  unavailable: No colleague is free in this chat. Please ring the number on the back of your card.

main:
  type: ensemble agent
  description: The assistant of a retail bank.
  contains: [help, balance, payees, transfer, lost_card, spending, loans]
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
    when: The customer says goodbye, or wants to sign out.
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
  description: Answers general questions on fees, limits, opening hours, and what blocking a card does.
  faq:
    - q: What does it cost to use my card abroad?
      a: Payments abroad are free. Cash from a machine abroad costs $3.
    - q: How much can I transfer?
      a: Up to $2,000 at a time in this chat, to a payee that you have saved in the app.
    - q: Is there a fee for a transfer?
      a: No. Transfers are free.
    - q: What happens if I block my card?
      a: It stops working at once and for good, and a new one reaches you within five days.
    - q: How do I tell whether someone else has used my card?
      a: Ask me for your recent payments, and look for any that you did not make.
    - q: When are the branches open?
      a: From 9 to 5 on weekdays, and until noon on Saturdays.

sign_in:
  type: flow agent
  description: Checks the customer's number and the code from their app.
  # A model can fill in any arg but one that starts with `_`.
  args:
    number: string, The customer number
    code: string, The code that the app shows
    _customer: string
    _last_number: string
  steps:
    - if: _customer != None
      then:
        - return: success
    - label: ask
    # After a wrong code, the customer need not give the number again.
    - if: number == None and code != None and _last_number != None
      then:
        - set: { number: _last_number }
    - if: number == None or code == None
      then:
        - if: number != None
          then:
            - bot: Please give the code that your app shows.
        - else if: code != None
          then:
            - bot: Please give your customer number too.
          else:
            - bot: Please give your customer number, and the code that your app shows.
        - user
        - next: ask
    - call: check_code
      args: { number: number, code: code }
    - if: check_code.success
      then:
        - set: { _customer: number, _last_number: null, number: null, code: null }
        - return: success
    - set: { _last_number: number, number: null, code: null }
    - bot: That number and code do not go together.
    - next: ask
      tries: 2
    - bot: I cannot sign you in here.
    - call: hand_over
      args: { reason: The customer could not sign in. }
    - return: error, the customer could not sign in

sign_out:
  type: flow agent
  steps:
    - set: { sign_in._customer: null, sign_in._last_number: null, sign_in.number: null, sign_in.code: null }
    - set: { transfer.payee: null, transfer.amount: null, loans.dollars: null, loans.months: null }
    - bot: I have closed this chat, and you are signed out. Goodbye.

balance:
  type: flow agent
  description: Tells the customer their balance.
  steps:
    - call: sign_in
    - call: read_account
    - bot: Your balance is ${read_account.balance}.

payees:
  type: flow agent
  description: Lists the customer's saved payees.
  steps:
    - call: sign_in
    - call: read_account
    - bot: Your saved payees are ${read_account.payees}.

transfer:
  type: flow agent
  description: Sends an amount of dollars to a payee.
  args:
    payee: string, Whom to pay
    amount: number 0.01..2000, In dollars
  steps:
    - call: sign_in
    - label: whom
    - if: payee == None
      then:
        - bot: Whom would you like to pay?
        - user
        - next: whom
    - call: find_payee
      args: { name: payee }
    - if: find_payee.error
      then:
        - set: { payee: null }
        - next: whom
    - label: how_much
    - if: amount == None
      then:
        - bot: How much?
        - user
        - next: how_much
    - call: check_amount
      args: { amount: amount }
    - if: check_amount.error
      then:
        - set: { amount: null }
        - next: how_much
    # If the customer changes either value here, the steps that read it run again.
    - bot: Shall I send ${check_amount.dollars} to ${find_payee.payee}?
    - user
    - if: the user claims "Yes", "Send it"
      then:
        - call: send_transfer
          args: { payee: find_payee.payee, amount: amount }
        - if: send_transfer.error
          then:
            - bot: I cannot tell whether that went through. Please look at your balance before you try again.
      else:
        - bot: I have not sent that.

lost_card:
  type: flow agent
  description: Blocks a card that is lost or stolen, and has a new one sent.
  steps:
    - call: sign_in
    - call: read_account
    - bot: Shall I block your card ending in ${read_account.card}? That cannot be undone.
    - user
    - if: the user claims "Yes", "Block it"
      then:
        - next: block
    - bot: I have left your card as it is.

  block:
    - call: block_card
    - bot: Your card is blocked, and a new one is on its way.
    - bot: Did anyone else use it?
    - user
    - if: the user claims "Yes", "There is a payment that I did not make"
      then:
        - call: hand_over
          args: { reason: Someone else may have used the blocked card. }
      else:
        - bot: Good. There is nothing more that you need to do.

spending:
  type: llm agent
  description: Answers questions on the customer's own recent payments, and takes disputes.
  uses: [hand_over]
  steps:
    - call: sign_in
    - call: read_account
  prompt: |
    Answer the customer's question from their recent payments alone: ${read_account.payments}
    Your task is complete with each answer. If they dispute a payment, call hand_over.

loans:
  type: llm agent
  description: Works out what a personal loan would cost, and takes applications.
  args:
    dollars: number 500..25000
    months: integer 6..60
  uses: [quote_loan, hand_over]
  prompt: |
    Find out how many dollars the customer wants to borrow, and for how many months. Then call quote_loan, and give its figures.
    You may compare quotes, but never work out a payment yourself, or promise a loan. If they want to apply, call hand_over.
