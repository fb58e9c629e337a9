name: fix
goal: Edit a repository's code until its tests pass
config:
  enabled_tools: [shell_run, view_file, search_dir, find_file, edit]
  max_tool_calls_per_step: 30
inputs:
  command: string, The shell command that runs the tests
parameters:
  tests: "(^|/)(tests?|spec)/|[._](test|spec)\\.|(^|/)test_"

workflow:
  - tool: { name: shell_run, arguments: { cwd: repo, text: "{{command}}" }, save_as: tested }
  - while:
      condition: tested.returncode != 0
      max_iterations: 5
      steps:
        - step:
            name: repair
            instruction: |
              The tests of the repository in repo/ fail. Find the cause, and fix it in the code. Leave the tests as they are.

              {{tested.output}}
            enabled_tools: [view_file, search_dir, find_file, edit]
        - tool: { name: shell_run, arguments: { cwd: repo, text: "{{command}}" }, save_as: tested }
  - if:
      condition: tested.returncode != 0
      then: [{ fail: "The tests still fail: {{tested.output}}" }]

  - tool: { name: shell_run, arguments: { cwd: repo, text: git diff --name-only }, save_as: changed }
  - if:
      condition: any(findAll(path, tests) for path in changed.output.splitlines())
      then: [{ fail: "The tests pass, but a test was edited: {{changed.output}}" }]
  - tool: { name: shell_run, arguments: { cwd: repo, text: git diff }, save_as: diff }
  - return: diff.output
