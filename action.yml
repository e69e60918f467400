name: datadiff for dbt
description: Compares a dbt project's models in dev and in prod, and keeps one comment on the pull request up to date.

inputs:
  state:
    description: Prod's manifest.json, or its folder.
    default: ""
  project-dir:
    description: The folder of dbt_project.yml.
    default: "."
  target:
    description: The dbt target that reaches dev. By default, that of dbt's last run.
    default: ""
  select:
    description: Models to compare, in dbt's syntax. By default, those of dbt's last run.
    default: ""
  fail-on:
    description: What fails the step besides an error, as for --fail-on. Empty means any difference.
    default: none
  args:
    description: Further arguments of datadiff dbt, one on each line and with no quotes, such as --mask=email.
    default: ""
  pull-request:
    description: The number of the pull request to comment on. Empty means no comment.
    default: ${{ github.event.pull_request.number }}
  token:
    description: A token of GitHub Actions or of an app, that may write to pull requests.
    default: ${{ github.token }}
  executable:
    description: The path of an installed datadiff. By default, the action builds its own.
    default: ""

outputs:
  exit-code:
    description: 0 passed, 2 different, 3 inconclusive, 1 error.
    value: ${{ steps.compare.outputs.exit-code }}
  folder:
    description: The folder that holds comment.md and result.json.
    value: ${{ steps.compare.outputs.folder }}

# Inputs reach the scripts only as variables, so none is ever read as shell code.
runs:
  using: composite
  steps:
    - name: Build datadiff
      if: inputs.executable == ''
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && npm ci --include=dev --no-audit --no-fund

    - name: Compare
      id: compare
      shell: bash
      env:
        INPUT_EXECUTABLE: ${{ inputs.executable }}
        INPUT_STATE: ${{ inputs.state }}
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_SELECT: ${{ inputs.select }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/datadiff-XXXXXX")
        args=(dbt --out "$folder/comment.md" --out "$folder/result.json" "--project-dir=$INPUT_PROJECT_DIR")
        [ -z "$INPUT_STATE" ] || args+=("--state=$INPUT_STATE")
        [ -z "$INPUT_TARGET" ] || args+=("--target=$INPUT_TARGET")
        [ -z "$INPUT_SELECT" ] || args+=("--select=$INPUT_SELECT")
        [ -z "$INPUT_FAIL_ON" ] || args+=("--fail-on=$INPUT_FAIL_ON")
        while read -r arg; do [ -z "$arg" ] || args+=("$arg"); done <<< "$INPUT_ARGS"
        code=0
        # The runner would obey a cell that looks like one of its commands, so the rows stay out of the log.
        "${INPUT_EXECUTABLE:-$GITHUB_ACTION_PATH/dist/datadiff.js}" "${args[@]}" > /dev/null || code=$?
        if [ ! -s "$folder/comment.md" ]; then
          echo "### ⚠️ Error: datadiff wrote no report. See the log." > "$folder/comment.md"
          code=1
        fi
        cat "$folder/comment.md" >> "$GITHUB_STEP_SUMMARY"
        printf 'exit-code=%s\nfolder=%s\n' "$code" "$folder" >> "$GITHUB_OUTPUT"

    - name: Comment
      if: inputs.pull-request != ''
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_TARGET: ${{ inputs.target }}
        FOLDER: ${{ steps.compare.outputs.folder }}
      run: |
        [[ "$INPUT_PULL_REQUEST" =~ ^[0-9]+$ ]] || { echo "::error::pull-request must be a number."; exit 1; }
        # Each project and target has a comment of its own, which is known by its first line.
        marker="<!-- datadiff $(printf '%s\n' "$INPUT_PROJECT_DIR" "$INPUT_TARGET" | cksum | cut -d ' ' -f 1) -->"
        { echo "$marker"; cat "$FOLDER/comment.md"; } > "$FOLDER/body.md"
        issues="repos/$GITHUB_REPOSITORY/issues"
        own=".[] | select(.user.type == \"Bot\" and (.body | startswith(\"$marker\"))) | .id"
        id=$(gh api --paginate "$issues/$INPUT_PULL_REQUEST/comments" --jq "$own" | tail -n 1)
        if [ -n "$id" ]; then
          gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$FOLDER/body.md"
        else
          gh api --silent --method POST "$issues/$INPUT_PULL_REQUEST/comments" --field "body=@$FOLDER/body.md"
        fi

    - name: Pass or fail
      shell: bash
      env:
        CODE: ${{ steps.compare.outputs.exit-code }}
      run: exit "$CODE"
