tools: [tools.ts]

main:
  type: ensemble agent
  description: The assistant of a small online bookshop.
  contains: [policies, adviser, order]
  guardrails:
    before: [on_topic]
  steps:
    - bot: Welcome to the bookshop. I can suggest a book, take an order, or explain how we ship.
  fallback:
    say: I can help you choose a book, order one, or look up our policies. Which would you like?

on_topic:
  type: llm agent
  prompt: |
    Turn away a request that has nothing to do with books or this shop, and say politely what the shop can help with.
    Greetings, thanks and short answers to the bot's questions are fine.

policies:
  type: kb agent
  description: Answers questions on shipping, returns, payment and gift wrapping.
  sources: [policies.md]
  faq:
    - q: Do you wrap gifts?
      a: Yes. Wrapping is free, and we leave the price off the packing slip.

adviser:
  type: llm agent
  description: Helps the customer choose a book.
  args:
    genre: mystery | science fiction | romance | adventure
  remember: [genre]
  uses: [find_books]
  prompt: |
    You advise the customers of a bookshop. If you do not know what genre they are in the mood for, ask.
    Look it up with find_books, and suggest one book that it gives, with the price and a reason. Never suggest any other.
    Your task is complete once the customer wants the book, or wants no more suggestions.

order:
  type: flow agent
  description: Takes an order for books that the customer has chosen, and changes its basket.
  args:
    basket: string[] ..20, The titles of the books that the customer wants
  steps:
    - label: choose
    - if: basket == None
      then:
        - next: ask
    - call: price_basket
      args: { titles: basket }
    - if: price_basket.missing != None
      then:
        - bot: I cannot find ${price_basket.missing} on our shelves.
        - set: { basket: price_basket.titles }
        - if: basket == None
          then:
            - next: ask
    # If the customer adds or drops a book here, the basket is priced and read out again.
    - bot: Your basket holds ${price_basket.titles}, for ${price_basket.total}. Shall I place the order?
    - user
    - if: the user claims "Yes", "That is all"
      then:
        - next: check_out
    - bot: What would you like to add or drop?
    - user
    - next: choose

  ask:
    - bot: Which books would you like?
    - user
    - next: choose

  check_out:
    - call: place_order
      args: { basket: price_basket.titles, customer: _verified_user }
    - if: place_order.error
      then:
        - bot: I could not place the order. Please try again later.
      else:
        - bot: Order ${place_order.number} is placed, for ${place_order.total}. Thank you!
    - set: { basket: null }
