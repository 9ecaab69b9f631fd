name: Countersign
description: Verifies that all that a pull request or a push adds has passed the project's checks and an independent review.

inputs:
  base:
    description: The target. By default, the pull request's or merge queue's base, or else the default branch. A push to the target is measured from where that was before.
    default: ""
  head:
    description: The commit to verify. By default, the pull request's head, or else the checkout.
    default: ""
  package:
    description: What npm installs, such as a tarball's address. By default, this action's own copy is compiled, which takes minutes.
    default: ""
  review:
    description: '"true" has what no record covers reviewed now. "all" trusts no record. Give the model''s key in this step''s env.'
    default: "false"
  reviewer:
    description: pi, claude or codex. It is installed unless it is on PATH. Pi needs Node 22.19, from actions/setup-node.
    default: pi
  model:
    description: The reviewer's model. By default, its own choice.
    default: ""

runs:
  using: composite
  steps:
    - name: Verify the sign-offs
      shell: bash
      env:
        COUNTERSIGN_BASE: ${{ inputs.base || github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.base_ref || github.event.repository.default_branch) }}
        COUNTERSIGN_HEAD: ${{ inputs.head || github.event.pull_request.head.sha || 'HEAD' }}
        COUNTERSIGN_BEFORE: ${{ github.event.before }}
        COUNTERSIGN_PACKAGE: ${{ inputs.package }}
        COUNTERSIGN_REVIEW: ${{ inputs.review }}
        COUNTERSIGN_REVIEWER: ${{ inputs.reviewer }}
        COUNTERSIGN_MODEL: ${{ inputs.model }}
      run: bash "$GITHUB_ACTION_PATH/action/verify.sh"
