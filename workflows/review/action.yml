name: spexc
description: Checks a repository's spexc programs, reports the change in their cost, and reviews the pull request
inputs:
  programs:
    description: The folder of the programs
    default: .
  base:
    description: What the pull request is to be merged into
    default: origin/${{ github.base_ref }}
  model:
    description: The model that reviews. With none there is no review
    default: ""
  budget:
    description: The most dollars for one review
    default: "1"
runs:
  using: composite
  steps:
    - name: Check the programs, and that their build is current
      shell: bash
      env: { PROGRAMS: "${{ inputs.programs }}", BASE: "${{ inputs.base }}" }
      run: |
        npx --no spexc check "$PROGRAMS" --strict --format github
        npx --no spexc build "$PROGRAMS" --check --format github
        npx --no spexc check "$PROGRAMS" --cost --against "$BASE" >> "$GITHUB_STEP_SUMMARY"
    - name: Review
      if: inputs.model != ''
      shell: bash
      env: { BASE: "${{ inputs.base }}", MODEL: "${{ inputs.model }}", BUDGET: "${{ inputs.budget }}" }
      run: |
        npx --no spexc run "$GITHUB_ACTION_PATH/review.yaml" --mount .:repo --param base="$BASE" \
          --model "$MODEL" --budget-usd "$BUDGET" --run-dir "$RUNNER_TEMP/review" > "$RUNNER_TEMP/findings.json"
        node "$GITHUB_ACTION_PATH/annotate.mjs" < "$RUNNER_TEMP/findings.json"
