version: 2
tests:
  - id: invoices
    model: gpt-4o-mini
    prompt: Extract the invoice as JSON.
    cases:
      - {id: März/7, input: "Invoice 7, 12.50"}
      - {input: "Invoice 8, 12.50"}
      - {id: scan, input: [{file: scan.png}, "Read it."]}
    expect:
      - type: golden
      - {type: llm_judge, criteria: The total is right.}
  - id: routing
    model: gpt-4o-mini
    prompt: Name the team.
    cases:
      - {id: refund, input: My money, expected: billing}
      - {id: crash, input: It crashes, expected: support}
      - {id: both, input: It crashes and took my money, expected: support}
    gate: {accuracy: 0.6}
  - id: returns
    model: gpt-4o-mini
    prompt: Look the order up.
    tools: [{name: get_order, parameters: {type: object, properties: {id: {type: integer}}}}]
    tool_results: {get_order: {status: late}}
    cases: [{id: parcel, input: "Where is order 7?"}]
    expect: [{type: golden, path: $trace.tool_calls}]
  - id: agent
    function: agent.py:answer
    cases: [{id: hours, input: "When do you open?"}]
    expect: [{type: golden}, {type: golden, path: $trace.steps.search}]
