# countersign: begin
# This does nothing in a clone where `countersign hook install` has not been run.
countersign_hook="$(git rev-parse --git-common-dir)/countersign/pre-push"
if [ -f "$countersign_hook" ]; then
  countersign_refs=$(cat)
  if [ -n "$countersign_refs" ]; then
    printf '%s\n' "$countersign_refs" | sh "$countersign_hook" || exit 1
    # The rest of this file reads the same refs.
    exec <<COUNTERSIGN
$countersign_refs
COUNTERSIGN
  fi
fi
# countersign: end
