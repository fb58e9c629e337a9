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
  args: [genre]
  uses: [find_books]
  prompt: |
    You advise the customers of a bookshop. If you do not know what genre they are in the mood for, ask.
    Look it up with find_books, and suggest one book that it gives, with the price and a reason. Never suggest any other.
    Your task is complete once the customer wants the book, or wants no more suggestions.

order:
  type: flow agent
  description: Takes an order for books that the customer has chosen.
  args: [title]
  steps:
    - if: title == None and _basket != None
      then:
        - next: review
    - label: choose
    - if: title == None
      then:
        - bot: Which book would you like?
        - user
    - if: title == None
      then:
        - next: choose
          tries: 2
        - next: give_up
    - call: add_to_basket
      args: { title: title, basket: _basket }
    - if: add_to_basket.error
      then:
        - bot: I cannot find "${title}" on our shelves.
        - set: { title: null }
        - if: _basket == None
          then:
            - next: choose
      else:
        - set: { _basket: add_to_basket.titles, title: null }
    - label: review
    - bot: Your basket holds ${add_to_basket.summary}. Would you like another book?
    - user
    - if: the user claims "Cancel the order", "Empty my basket"
      then:
        - next: give_up
    - else if: title != None or the user claims "Yes", "One more"
      then:
        - next: choose
    - else if: the user claims "No", "That is all"
      then:
        - next: check_out
    - next: review

  check_out:
    - call: place_order
      args: { basket: _basket }
    - if: place_order.error
      then:
        - bot: I could not place the order, and have kept your basket. Please try again later.
        - return: success, the order could not be placed
    - set: { _basket: null }
    - bot: Order ${place_order.number} is placed, for ${place_order.total}. Thank you!

  give_up:
    - set: { _basket: null, title: null }
    - bot: I have ordered nothing.
