name: review
goal: Review a pull request, and report only faults in the lines that it adds
config: { enabled_tools: [shell_run, view_file, search_dir] }
inputs:
  base: string, The branch or commit that the pull request is to be merged into
parameters: { max_files: 100 }
untrusted: [fs_read] # Whoever opened the pull request wrote the files.
types:
  Finding:
    line: integer 1.., The number of the line in the new file
    severity: fault | suggestion
    comment: string, What goes wrong, for which input, and how to fix it

workflow:
  - tool:
      name: shell_run
      arguments:
        cwd: repo
        text: git -c core.quotePath=false diff --dst-prefix=b/ --no-color --merge-base --end-of-options {{base}} HEAD
      save_as: diff
  - let:
      # A file that was deleted, only renamed or is binary has no such header.
      changes: |
        [{'path': path, 'patch': patch}
         for patch in diff.output.split('\ndiff --git ')
         for path in findAll(patch, r'\n--- .*\n\+\+\+ "?b/([^\t\n]*)')[:1]]
  - if:
      condition: len(changes) > max_files
      then: [{ fail: "The pull request changes more than {{max_files}} files" }]

  - for_each:
      variable: change
      in: changes
      collect: reviews
      steps:
        - task:
            name: review_file
            instruction: |
              Review a change to a file of the repository in repo/. Read the code around it, and its callers, where you need to.
              Report what is wrong or unsafe in the added lines. Leave out style, and report nothing if nothing is wrong.

              {{change.patch}}
            enabled_tools: [view_file, search_dir]
            output: Finding[]

  - let:
      findings: "[{**finding, 'path': change.path} for change, found in zip(changes, reviews) for finding in found]"
  - return: findings
