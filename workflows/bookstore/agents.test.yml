x-greeting: &greeting
  user: /init
  bot: { contains: Welcome to the bookshop }

x-one-book: &one-book
  - *greeting
  - user: One copy of Persuasion, please.
    model:
      order: { data: { basket: [Persuasion] } }
    bot: &persuasion Your basket holds Persuasion, for $9. Shall I place the order?

defaults:
  real_tools: [find_books, price_basket, place_order]
  also_under: all

tests:
  # The benchmark plays this one.
  - name: follows a customer whose intent keeps shifting
    turns:
      - *greeting
      - user: Do you ship abroad?
        model:
          policies: { bot: "Yes, for $12.", from: We ship abroad }
        bot: "Yes, for $12.\n\nSource: policies.md"
      - user: Can you recommend something to read?
        model:
          adviser: What are you in the mood for?
        bot: What are you in the mood for?
      - user: A mystery.
        model:
          adviser:
            calls: [{ name: find_books, arguments: { genre: mystery } }]
            data: { genre: mystery }
            bot: Try The Moonstone, at $11. A diamond vanishes, and every witness tells it differently.
        bot: { contains: The Moonstone }
        expect:
          args: { adviser.genre: mystery }
          requests: { adviser: { messages: { contains: [{ contains: Wilkie Collins }] } } }
      - user: Good, I will take it.
        model:
          adviser: { status: complete }
          order: { data: { basket: [The Moonstone] } }
        bot: Your basket holds The Moonstone, for $11. Shall I place the order?
      - user: Yes, just that one.
        model:
          order: { holds: That is all }
        bot: Order 1 is placed, for $11. Thank you!
        expect:
          tool_calls: { place_order: [{ basket: [The Moonstone] }] }
      - user: What would you suggest for my sister?
        model:
          adviser: What does she like to read?
        bot: What does she like to read?
      - user: Wait, can she return it if she has it already?
        model:
          policies: { bot: "Yes, within 30 days.", from: You can return a book }
        bot: { contains: within 30 days }
      - user: Who will win the football tonight?
        model:
          on_topic: I can only help with books and your orders.
        bot: I can only help with books and your orders.
    expect:
      model_calls: { at_most: 10 }
      tool_calls: { place_order: 1 }

  - name: takes two books at once, drops one, and starts a second order with an empty basket
    verified_user: reader-17
    turns:
      - *greeting
      - user: Frankenstein and The Time Machine
        model:
          order: { data: { basket: [Frankenstein, The Time Machine] } }
        bot: Your basket holds Frankenstein and The Time Machine, for $16. Shall I place the order?
      - &drop
        user: No wait, drop Frankenstein.
        model:
          order: { data: { basket: [The Time Machine] }, status: correction }
        bot: Your basket holds The Time Machine, for $7. Shall I place the order?
      - *drop
      - *drop
      - { user: "Yes", model: { order: {} }, bot: "Order 1 is placed, for $7. Thank you!" }
      - { user: I want to order again., model: { order: {} }, bot: Which books would you like? }
    expect:
      tool_calls: { place_order: [{ basket: [The Time Machine], customer: reader-17 }] }

  - name: says which books it does not have
    turns:
      - *greeting
      - user: Dracula and Ulysses
        model:
          order: { data: { basket: [Dracula, Ulysses] } }
        bot: [I cannot find Dracula and Ulysses on our shelves., Which books would you like?]
      - user: Then persuasion and Emma.
        model:
          order: { data: { basket: [persuasion, Emma] } }
        bot: [I cannot find Emma on our shelves., *persuasion]
      - { user: "No", model: { order: {} }, bot: What would you like to add or drop? }
      - user: Add Frankenstein.
        model:
          order: { data: { basket: [Persuasion, Frankenstein] } }
        bot: { contains: "Persuasion and Frankenstein, for $18" }
      - user: Take them both out.
        model:
          order: { data: { basket: [] }, status: correction }
        bot: Which books would you like?

  - name: serves two requests in one message, and keeps the basket through a refusal
    turns:
      - *one-book
      - user: The Moonstone too. Do you ship to Spain?
        model:
          order: { data: { basket: [Persuasion, The Moonstone] }, status: correction }
          policies: { bot: "Yes, for $12.", from: We ship abroad }
        bot: [{ contains: "Yes, for $12." }, { contains: "Persuasion and The Moonstone, for $20" }]
      - user: Write my tax return.
        model: { on_topic: I can only help with books. }
        bot: { contains: I can only help with books. }
      - { user: Where were we?, model: { order: { status: neither } }, bot: { contains: for $20 } }
      - { user: That is all, model: { order: {} }, bot: "Order 1 is placed, for $20. Thank you!" }

  - name: orders nothing once it is cancelled
    turns:
      - *one-book
      - {
          user: Forget it after all.,
          model: { order: { status: quit } },
          bot: { contains: I have stopped that },
        }
    expect:
      args: { order.basket: null }
      tool_calls: { place_order: 0 }

  - name: says so if the order cannot be placed
    turns:
      - *one-book
      - user: Yes
        model: { order: {} }
        tools:
          place_order: { fail: the disk is full }
        bot: { contains: I could not place the order, lacks: disk }

  - name: says that it has nobody to hand over to, and asks again
    turns:
      - *one-book
      - user: Can I talk to a person?
        model:
          main: { status: person }
        bot: [{ contains: I have nobody to pass you to }, *persuasion]

  - name: remembers a verified user's genre
    verified_user: reader-17
    turns:
      - user: I like romance.
        model:
          adviser: { data: { genre: romance }, bot: Noted. }
      - { new_conversation: true, <<: *greeting }
    expect:
      args: { adviser.genre: romance }

  - name: says what it can do when no member fits
    turns:
      - *greeting
      - user: Do you buy used atlases?
        bot: { contains: Which would you like? }

  # `spexc test --simulate` plays this with real models.
  - name: orders only the book that an unsure customer keeps
    simulate:
      goal: Order Frankenstein and Persuasion. When you hear the total, ask about returns, then drop Persuasion and order the rest.
      temper: Hesitant and chatty.
    expect:
      tool_calls:
        place_order: [{ basket: [Frankenstein] }]
