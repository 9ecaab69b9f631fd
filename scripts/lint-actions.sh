#!/usr/bin/env bash
# Runs actionlint on the workflows and on action.yml. Without actionlint on PATH, micromamba installs it in target/.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH="$PATH:$PWD/target/actionlint/bin"
if ! command -v actionlint >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Skipped: the workflows and action.yml were not linted. Install actionlint or micromamba." >&2
    exit 0
  fi
  micromamba create --yes --quiet --prefix "$PWD/target/actionlint" --channel conda-forge actionlint
fi

actionlint

# actionlint reads an action's metadata only through a workflow that uses it, and never its steps. So this workflow
# uses the action, and also holds a copy of its steps.
{
  cat <<'YAML'
on:
  workflow_call:
    inputs: { base: { type: string }, head: { type: string }, package: { type: string },
      review: { type: string }, reviewer: { type: string }, model: { type: string } }
jobs:
  action:
    runs-on: ubuntu-latest
    steps:
    - uses: ./
      with: { base: main, head: HEAD, package: pi-countersign }
YAML
  sed '1,/^  steps:$/d' action.yml
} >target/action-in-a-workflow.yml
actionlint target/action-in-a-workflow.yml
echo "ok      actionlint"
