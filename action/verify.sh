#!/usr/bin/env bash
# The GitHub Action's one step. It starts in the checkout, and exits as `countersign verify` does.
set -euo pipefail

# On the target itself, the checkout would be compared with itself, and anything would pass.
target=${COUNTERSIGN_BASE#refs/heads/}
target=${target#refs/remotes/}
if [[ ${GITHUB_REF-} = "refs/heads/${target#origin/}" ]] &&
  [[ $COUNTERSIGN_HEAD = HEAD || $COUNTERSIGN_HEAD = "${GITHUB_SHA-}" ]]; then
  # A push that creates the branch has a hash of zeros before it.
  if [ "${GITHUB_EVENT_NAME-}" != push ] || [ -z "${COUNTERSIGN_BEFORE//0/}" ]; then
    echo "This run is on the target itself, with no earlier commit to compare it with. Give that commit as base." |
      tee -a "$GITHUB_STEP_SUMMARY"
    exit 2
  fi
  COUNTERSIGN_BASE=$COUNTERSIGN_BEFORE
fi

# npm runs outside the checkout, whose .npmrc and node_modules belong to the change.
tools=$(mktemp -d "$RUNNER_TEMP/countersign.XXXXXX")
(
  cd "$tools"
  version=$(node -p 'require(process.argv[1]).version' "$GITHUB_ACTION_PATH/package.json")
  npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel=error \
    "${COUNTERSIGN_PACKAGE:-pi-countersign@$version}"
) || exit 2

countersign() {
  node "$tools/node_modules/pi-countersign/cli/countersign.js" "$1" --base="$COUNTERSIGN_BASE" --head="$COUNTERSIGN_HEAD"
}

# The output quotes the change, which must not be able to give the runner commands.
token=$(node -p 'require("node:crypto").randomUUID()')
echo "::stop-commands::$token"
trap 'echo "::$token::"' EXIT

countersign summary >>"$GITHUB_STEP_SUMMARY" || true
countersign verify
