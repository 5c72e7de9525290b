hooks:
  tool_execution_start: [{matcher: ls, command: ./guard}]
permissions:
  deny: [{tool: read, path: private/*}]
  ask: [bash]
