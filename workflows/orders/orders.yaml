name: orders
goal: Reserve an order's goods, wait three days for its payment, and then ship or release them
config: { enabled_tools: [http_request] }
inputs:
  order: { id: string, sku: string, count: integer 1.., "note?": string }
triggers:
  - webhook: { input: order, signature: standard-webhooks, secret: "${ORDER_HOOK_SECRET}" }

x-shop: &shop
  base_url: "${SHOP_URL}"
  headers: { Authorization: "Bearer ${SHOP_TOKEN}" }
  method: POST
  idempotent: true

workflow:
  - tool:
      name: http_request
      arguments:
        <<: *shop
        url: reservations
        json:
          {
            order: "{{order.id}}",
            sku: "{{order.sku}}",
            count: "{{order.count}}",
            run: "${AGENTSPEX_RUN_ID}",
          }
      retry: 3
      save_as: reservation

  - wait:
      event: paid
      output: { amount: number }
      timeout: 3d
      save_as: payment
      on_timeout:
        - tool:
            name: http_request
            arguments: { <<: *shop, url: releases, json: { order: "{{order.id}}" } }
            retry: 3
        - return: { status: released }

  - if:
      condition: payment.amount < reservation.json.total
      then:
        - input:
            name: decide
            prompt: "Order {{order.id}} costs {{reservation.json.total}}, and {{payment.amount}} was paid. Ship it?"
            output: boolean
            save_as: ships
        - if:
            condition: not ships
            then: [{ return: { status: held } }]

  - task:
      name: write_slip
      instruction: |
        Write two friendly sentences for the packing slip of {{order.count}} of {{order.sku}}.
        {{#order.note}}The customer's note: {{order.note}}{{/order.note}}
      enabled_tools: []
      save_as: slip

  - tool:
      name: http_request
      arguments: { <<: *shop, url: shipments, json: { order: "{{order.id}}", slip: "{{slip}}" } }
      retry: 3
  - return: { status: shipped }
