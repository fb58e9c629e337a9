bot_name: bank
llm:
  chat:
    model: gpt-5.4-mini
