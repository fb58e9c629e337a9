# The bookstore as spexc 0.1.0 shipped it. The engine alone must repair these conversations.
defaults:
  real_tools: [add_to_basket, place_order]

tests:
  - name: serves two requests in one message, and starts a second order with an empty basket
    turns:
      - user: One copy of Persuasion, please.
        model:
          order: { data: { title: Persuasion } }
      - user: The Moonstone too. Do you ship to Spain?
        model:
          order: { data: { title: The Moonstone }, status: another }
          policies: { bot: "Yes, for $12.", from: We ship abroad }
        bot: [{ contains: "Yes, for $12." }, { contains: "Persuasion and The Moonstone, for $20" }]
      - { user: That is all, model: { order: {} }, bot: "Order 1 is placed, for $20. Thank you!" }
      - { user: I want to order again., model: { order: {} }, bot: Which book would you like? }
