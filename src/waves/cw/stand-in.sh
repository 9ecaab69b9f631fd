#!/bin/sh
# Written by pi-countersign. It stands in for cw while this repository has an open unit.

in_another_repository() {
  [ -z "$PI_COUNTERSIGN_TESTING" ] &&
    common=$(git rev-parse --git-common-dir 2>/dev/null) &&
    ! [ "$common/countersign/bin/cw" -ef "$0" ]
}

# cw 1.x takes flags before its command too, and a word after a bare flag may be that flag's value.
is_review() {
  previous=
  for word; do
    case "$word" in
    design-review | exec-review | review) return 0 ;;
    -*) ;;
    *) case "$previous" in -*=*) return 1 ;; -*) ;; *) return 1 ;; esac ;;
    esac
    previous=$word
  done
  return 1
}

if is_review "$@" && ! in_another_repository; then
  echo "Refused by rule 8 (the shell is no short cut): cw's review commands do not run here while a unit is open." \
    "Ask for a reviewer: call cw_request_review, or ask a person." >&2
  exit 1
fi

rest=$PATH:
while [ -n "$rest" ]; do
  dir=${rest%%:*} rest=${rest#*:}
  if [ -f "${dir:=.}/cw" ] && [ -x "$dir/cw" ] && [ ! -e "$dir/.countersign-stand-in" ]; then
    exec "$dir/cw" "$@"
  fi
done
echo "cw: command not found" >&2
exit 127
