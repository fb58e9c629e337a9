tools: [shop.ts]
approve: [{ tool: refund, when: amount > 100 }]
bind:
  findOrder: { customer: _verified_user }
  refund: { customer: _verified_user }
approvals: { timeout: 4h, say: A colleague has to approve a refund of that size. I will tell you here. }

main:
  type: ensemble agent
  description: The support assistant of a shop for outdoor gear.
  contains: [articles, refunds]
  steps:
    - bot: Hello. I can answer questions about our gear and our terms, and refund an order.

articles:
  type: kb agent
  description: Answers questions about products, care, shipping and terms.
  sources: [articles]

refunds:
  type: flow agent
  description: Refunds an order.
  args:
    number: string, The number of the order
    method: card | store credit, Where the money goes
  remember: [method]
  steps:
    - if: _verified_user == None
      then:
        - bot: Please sign in first.
        - return: error
    - label: ask
    - if: number == None
      then:
        - bot: What is the number of the order?
        - user
        - next: ask
    - call: findOrder
      args: { number: number }
    - if: findOrder.error
      then:
        - bot: I cannot find an order ${number} of yours that is still to be refunded.
        - return: error
    - label: choose
    - if: method == None
      then:
        - bot: Would you like it back on your card, or as store credit?
        - user
        - next: choose
    - bot: Shall I refund ${findOrder.total} dollars for order ${number}, by ${method}?
    - user
    - if: the user claims "Yes"
      then:
        - call: refund
          args: { number: number, amount: findOrder.total, method: method }
        - if: refund.error
          then:
            - bot: The refund was not made.
          else:
            - bot: It is refunded.
      else:
        - bot: I have not refunded it.
