version: 2
tests:
  - id: invoices
    model: gpt-4o-mini
    prompt: Extract the invoice as JSON.
    cases:
      - {id: März/7, input: "Invoice 7, 12.50"}
      - {input: "Invoice 8, 12.50"}
    expect:
      - type: golden
      - {type: llm_judge, criteria: The total is right.}
