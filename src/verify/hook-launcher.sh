[ -x "$node" ] || node=node
if [ ! -f "$cli" ]; then
  printf '%s\n' "countersign is no longer at $cli, so this push cannot be verified." \
    'Run `countersign hook install` again, or `countersign hook remove`.' >&2
  exit 1
fi
exec "$node" "$cli" hook run
