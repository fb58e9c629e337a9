defaults:
  env: { SHOP_URL: "https://shop.example/v1", SHOP_TOKEN: test-token }
  inputs: { order: { id: A-100, sku: tent, count: 1, note: A birthday present } }
  replies: { write_slip: Happy birthday! }
  tools:
    http_request: { returns: { status: 201, headers: {}, body: "", json: { total: 240 } } }

tests:
  - name: ships an order that is paid on the second day
    events: [{ name: paid, payload: { amount: 240 }, after: 2d }]
    expect:
      result: { status: shipped }
      waited: 2d
      prompts: { write_slip: A birthday present }
      tool_calls:
        { http_request: [{ url: reservations }, { url: shipments, json: { slip: Happy birthday! } }] }

  - name: releases the goods after three days
    expect:
      result: { status: released }
      waited: 3d
      tool_calls: { http_request: [{ url: reservations }, { url: releases }] }

  - name: holds an underpaid order if a person says so
    events: [{ name: paid, payload: { amount: 24 } }]
    answers: { decide: "no" }
    expect: { result: { status: held }, tool_calls: { http_request: 1 } }

  - name: ships an underpaid order if a person says so
    events: [{ name: paid, payload: { amount: 239 } }]
    answers: { decide: "yes" }
    expect: { result: { status: shipped } }
