defaults:
  inputs: { command: npm test }
  replies: { repair: Fixed. }

tests:
  - name: gives the diff once the tests pass
    tools:
      shell_run:
        - { step: "1", returns: { output: 1 failed, returncode: 1 } }
        - { with: { text: npm test }, returns: { output: "", returncode: 0 } }
        - { with: { text: { contains: name-only } }, returns: { output: mean.js, returncode: 0 } }
        - returns: { output: The diff, returncode: 0 }
    expect: { result: The diff, prompts: { repair: 1 failed }, model_calls: 1 }

  - name: gives up after five rounds
    tools:
      shell_run: { returns: { output: 1 failed, returncode: 1 } }
    expect: { failure: The tests still fail, model_calls: 5 }

  - name: does not count an edited test as a fix
    tools:
      shell_run:
        - { step: "1", returns: { output: 1 failed, returncode: 1 } }
        - returns: { output: mean.test.js, returncode: 0 }
    expect: { failure: a test was edited }
