name: calculate
goal: Solve a problem by writing a program and reading what it prints
config: { enabled_tools: [] }
inputs: { problem: string }
returns: string
workflow:
  - task:
      name: program
      instruction: |
        {{problem}}

        Work out a method: the laws or results that apply, the given quantities with their units, and what is asked.
        Then write a Python program that carries it out and prints each intermediate value with a label. It has the
        standard library only, and one minute.
      output: { method: string, code: string }
      save_as: plan
  - tool:
      name: execute_python_code
      arguments: { code: "{{plan.code}}", timeout: 60, save_to_file: false }
      save_as: ran
      on_error:
        - return: "Method: {{plan.method}}\n\nThe program did not finish, so do the arithmetic yourself: {{error}}"
  - return: "Method: {{plan.method}}\n\nProgram:\n{{plan.code}}\n\nIt exited with code {{ran.return_code}}, and printed:\n{{ran.stdout}}{{ran.stderr}}"
