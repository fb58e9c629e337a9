bot_name: bank
llm:
  chat:
    model: gpt-5.4-mini
page: { title: Bank assistant, color: "#14532d" }
