name: aisle
goal: Send a customer to the aisle that has what they want
config:
  model: llamacpp/smollm2
  enabled_tools: []
  temperature: 0
  model_kwargs: { max_tokens: 40 }
inputs: { message: string }
returns: string
workflow:
  - task:
      name: find
      instruction: "Name the product that the customer wants, in one word.\n{{message}}"
      output: { product: string }
      save_as: found
  - task:
      name: place
      instruction: "Say which aisle has this product.\n{{found.product}}"
      output: { aisle: food | clothes | tools | furniture }
      save_as: placed
  - return: placed.aisle
