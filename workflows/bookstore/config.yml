bot_name: bookstore
llm:
  chat:
    model: gpt-5.4-mini
page: { title: The bookshop, color: "#7c2d12" }
