- id: spexc-check
  name: spexc check
  description: Reports the mistakes in changed agent programs, and in the programs that call them.
  entry: spexc check
  language: node
  types: [yaml]
  require_serial: true

- id: spexc-fresh
  name: spexc build --check
  description: Fails if committed output is stale. Give the folder of programs in `args`.
  entry: spexc build --check
  language: node
  pass_filenames: false
  always_run: true
