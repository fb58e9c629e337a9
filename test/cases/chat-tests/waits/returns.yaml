name: returns
goal: Pay back an order once its parcel has come
tools: [tools.ts]
config: { enabled_tools: [] }
inputs: { order: string }
returns: { paid: number }
workflow:
  - wait:
      event: parcel
      output: { worth: number }
      timeout: 14d
      save_as: parcel
  - tool:
      name: pay
      arguments: { order: "{{order}}", amount: "{{parcel.worth}}" }
  - let:
      result: { paid: parcel.worth }
  - return: result
