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

options=(--github --base="$COUNTERSIGN_BASE" --head="$COUNTERSIGN_HEAD")
packages=(${COUNTERSIGN_PACKAGE:+"$COUNTERSIGN_PACKAGE"})
review=$(tr '[:upper:]' '[:lower:]' <<<"${COUNTERSIGN_REVIEW:-false}")
reviewer=$(tr '[:upper:]' '[:lower:]' <<<"${COUNTERSIGN_REVIEWER:-pi}")
if [ "$review" != false ]; then
  # The command refuses any other word.
  options+=(--review="${review/#true/unsigned}" --reviewer="$reviewer" ${COUNTERSIGN_MODEL:+--model="$COUNTERSIGN_MODEL"})
  command -v "$reviewer" >/dev/null || case $reviewer in
  pi) packages+=(@earendil-works/pi-coding-agent@1) ;;
  claude) packages+=(@anthropic-ai/claude-code@2) ;;
  codex) packages+=(@openai/codex@0) ;;
  esac
fi

# Tools are installed outside the checkout, whose .npmrc and node_modules belong to the change.
tools=$(mktemp -d "$RUNNER_TEMP/countersign.XXXXXX")
ours=$tools/node_modules/pi-countersign
[ -n "${COUNTERSIGN_PACKAGE-}" ] || ours=$GITHUB_ACTION_PATH
if [ ${#packages[@]} -gt 0 ]; then
  (cd "$tools" && npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel=error "${packages[@]}") || exit 2
fi
# Of all the install scripts, only Claude Code's is needed: it puts the program in place.
claude=$tools/node_modules/@anthropic-ai/claude-code
[ ! -d "$claude" ] || (cd "$claude" && node install.cjs) || exit 2
# The action's own copy has no dependencies, and these two reviewers get their tools through one.
if [ "$ours" = "$GITHUB_ACTION_PATH" ] && [[ $review != false && $reviewer != pi ]] && [ ! -d "$ours/node_modules" ]; then
  (cd "$ours" && npm ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error) || exit 2
fi
if [ "$ours" = "$GITHUB_ACTION_PATH" ] && ! compgen -G "$ours/*.node" >/dev/null; then
  node "$ours/scripts/build.mjs" || exit 2
fi

PATH=$PATH:$tools/node_modules/.bin exec node "$ours/cli/countersign.js" verify "${options[@]}"
