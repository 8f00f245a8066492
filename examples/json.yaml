# Extraction to a JSON Schema, with a sum that a person must review if it is wrong.
prompt: |
  Extract this invoice as JSON.

  {{input}}
vars:
  input: |
    Invoice INV-2041 from Northwind Paper.
    Net 120.00, tax 24.00, total 144.00 EUR.
rubric:
  - id: schema
    json:
      type: object
      properties:
        number: {type: string}
        supplier: {type: string}
        net: {type: number}
        tax: {type: number}
        total: {type: number}
        currency: {enum: [EUR, GBP, USD]}
      required: [number, supplier, net, tax, total, currency]
      additionalProperties: false
  - id: from-source
    expr: vars.input contains json.number and vars.input contains json.supplier
    text: Copy the number and the supplier exactly.
  # Revising could only fake this one, so the writer never sees it.
  - id: adds-up
    expr: near(json.net + json.tax, json.total, 0.01)
    on_fail: stop
