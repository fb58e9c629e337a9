defaults:
  verified_user: customer-17
  real_tools: [findOrder]
  tools: { refund: { returns: null } }

tests:
  - name: answers from an article
    turns:
      - user: How do I wash a tent?
        model:
          articles: { bot: By hand in cold water., from: cold water }
        bot: { contains: [By hand in cold water., tents.md] }

  - name: refunds a small order at once, and remembers the method for a large one that needs approval
    turns:
      - user: I want a refund.
        model: { refunds: {} }
        bot: { contains: What is the number of the order? }
      - user: A-100
        model: { refunds: { data: { number: A-100 } } }
        bot: Would you like it back on your card, or as store credit?
      - user: Store credit
        model: { refunds: { data: { method: store credit } } }
        bot: Shall I refund 45 dollars for order A-100, by store credit?
      - user: "Yes"
        model: { refunds: {} }
        bot: It is refunded.
        expect: { approvals: 0 }
      - user: Refund A-101 too.
        new_conversation: true
        model: { refunds: { data: { number: A-101 } } }
        bot: { contains: "Shall I refund 240 dollars for order A-101, by store credit?" }
      - user: "Yes"
        model: { refunds: {} }
        operator: "no"
        bot: { contains: The refund was not made. }
        expect: { approvals: 1, tool_calls: { refund: 0 } }

  - name: does not find another customer's order
    turns:
      - user: Refund A-102.
        model: { refunds: { data: { number: A-102 } } }
        bot: { contains: I cannot find an order A-102 }
