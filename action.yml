# A composite action for GitHub. docs/pull-requests.md says how to use it.
name: fpab check
description: Fails a change that loses frame pointers, raises their cost, or slows the program.
inputs:
  suite:
    description: The suite's file, which 'fpab init .' writes.
    required: true
  base:
    description: The commit to compare with. By default it is the pull request's target branch, or the commit before a push.
    default: ""
  policy:
    description: A policy file, whose max_slowdown is the limit. The default is 2%.
    default: ""
  options:
    description: Further options for 'fpab check', separated by spaces.
    default: ""
  comment:
    description: Whether to post the result on the pull request. That needs the permission to write to pull requests.
    default: "false"
outputs:
  folder:
    description: The folder that holds comment.md, junit.xml and the study.
    value: ${{ steps.check.outputs.folder }}
runs:
  using: composite
  steps:
    - name: Build fpab, unless it is installed
      shell: bash
      run: '"$GITHUB_ACTION_PATH/harness/packaging/action.sh" install'
    - name: Check the change
      id: check
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        BASE: ${{ inputs.base }}
        BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        POLICY: ${{ inputs.policy }}
        OPTIONS: ${{ inputs.options }}
      run: '"$GITHUB_ACTION_PATH/harness/packaging/action.sh" check'
    - name: Post the result
      if: inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        FOLDER: ${{ steps.check.outputs.folder }}
        SUITE: ${{ inputs.suite }}
      run: '"$GITHUB_ACTION_PATH/harness/packaging/action.sh" comment'
    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.check.outputs.status }}
      run: exit "$STATUS"
