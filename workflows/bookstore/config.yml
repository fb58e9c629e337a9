bot_name: bookstore
llm:
  chat:
    model: gpt-5.4-mini
