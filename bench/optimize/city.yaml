name: city
goal: Find where a traveller is going
config:
  model: llamacpp/smollm2
  enabled_tools: []
  temperature: 0
  model_kwargs: { max_tokens: 40 }
inputs: { message: string }
returns: string
workflow:
  - task:
      name: read
      instruction: "Name the city that the traveller is going to.\n{{message}}"
      output: { city: string }
      save_as: trip
  - return: trip.city
