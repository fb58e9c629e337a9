main:
  type: ensemble agent
  description: A bank's assistant.
  contains: [help, balance, transfer, lost_card, letter, basket, safe, topup, loans, switch]
  exit: { reminders: [{ after: 1m, say: Still there? }], farewell: { agent: sign_out } }

help:
  type: kb agent
  description: Answers questions on fees.
  faq: [{ q: Is there a fee?, a: Transfers are free of any fee. }]

sign_in:
  type: flow agent
  description: Checks the customer's code.
  args: [code]
  steps:
    - if: _customer != None
      then: [{ return: success }]
    - label: ask
    - if: code == None
      then: [{ bot: Your code? }, user, { next: ask }]
    - call: check_code
      args: { code: code }
    - set: { _customer: Ada, code: null }

sign_out:
  type: flow agent
  steps: [{ set: { sign_in._customer: null } }, { bot: Signed out. }]

switch:
  type: flow agent
  description: Lets another customer sign in.
  steps: [{ call: sign_out }]

balance:
  type: flow agent
  description: Tells the balance.
  steps: [{ call: sign_in }, { bot: You have $900. }]

# It takes no care of its own over corrections.
transfer:
  type: flow agent
  description: Sends money.
  args: [payee, amount]
  steps:
    - call: sign_in
    - if: payee == None
      then: [{ bot: To whom? }, user]
    - if: amount == None
      then: [{ bot: How much? }, user]
    - if: amount > 500
      then: [{ bot: That is too much. }, { return: success }]
    - call: quote
      args: { amount: amount }
    - bot: The fee is ${quote.result}.
    - bot: Send $ ${amount} to ${payee}?
    - user
    - if: the user claims "Yes"
      then:
        - call: send
          args: { payee: payee, amount: amount }
        - bot: Sent.
      else: [{ bot: Not sent. }]

lost_card:
  type: flow agent
  description: Blocks a lost card.
  args: [card]
  steps:
    - call: block
      args: { card: card }
    - bot: Card ${card} is blocked. Did anyone else use it?
    - user
    - if: the user claims "Yes"
      then: [{ bot: We will look into it. }]
      else: [{ bot: Good. }]

letter:
  type: flow agent
  description: Posts a letter.
  args: [town]
  steps:
    - if: town == "Atlantis"
      then: [{ set: { _by: submarine } }]
    - call: open_case
    - bot: Which street?
    - user
    - set: { _street: _user_input }
    - bot: Post to ${_street}, ${town}? ${_by}
    - user
    - if: the user claims "Yes"
      then: [{ bot: Posted. }]

basket:
  type: flow agent
  description: Orders cheque books.
  args: [item]
  steps:
    - label: add
    - call: add
      args: { items: _items, item: item }
    - set: { _items: add.result }
    - bot: You have ${_items}. More?
    - user
    - if: the user claims "Yes"
      then: [{ next: add }]

safe:
  type: flow agent
  description: Opens the safe.
  args: [pin]
  steps:
    - label: check
    - if: pin == 42
      then: [{ bot: Open. }, { return: success }]
    - bot: Wrong. Again?
    - user
    - next: check
      tries: 1
    - bot: Locked.

# Its lookup is not marked read-only, and it looks for a change itself.
topup:
  type: flow agent
  description: Tops up a phone.
  args: [sum]
  steps:
    - label: price
    - call: check_code
      args: { code: sum }
    - set: { _sum: sum }
    - bot: Top up ${sum}?
    - user
    - if: sum != _sum
      then: [{ next: price }]
    - else if: the user claims "Yes"
      then: [{ bot: Done. }]

loans:
  type: llm agent
  description: Talks about loans.
  prompt: Find out the term.
