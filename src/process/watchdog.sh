# Leads a child's process group and waits on stdin.
# A line asks the tree to stop. End of file, which also comes when the host dies, kills it.
trap '' TERM HUP INT TTIN TTOU
groups=
# A detached child leads a group of its own, which the first line names.
if [ "$1" ] && read -r child; then groups=" -$child"; fi
read -r _ && host=alive

table() {
  if [ -r /proc/self/stat ]; then
    for file in /proc/[0-9]*/stat; do
      read -r pid line <"$file" || continue
      # The name in brackets may hold anything. `##` would strip it in one step, but takes quadratic time in dash.
      while case $line in *") "*) ;; *) false ;; esac; do line=${line#*) }; done
      set -- $line
      [ $# -gt 20 ] && echo "$pid $2 $3"
    done
  else
    /bin/ps -A -o pid= -o ppid= -o pgid=
  fi
}

# Finds the groups that descendants have made for themselves, as the test runs of cw 2.x do.
collect() {
  rows=$(table) members= grown=yes
  while [ "$grown" ]; do
    grown=
    set -- $rows
    while [ $# -ge 3 ]; do
      case "$members " in *" $1 "*) shift 3; continue ;; esac
      case " -$$$groups $members " in *" -$3 "* | *" $2 "*)
        members="$members $1" grown=yes
        [ "$1" = "$3" ] && [ "$1" != $$ ] && groups="$groups -$1" ;;
      esac
      shift 3
    done
  done
}

collect
kill -s TERM -- $groups 0
kill -s CONT -- $groups 0
if [ "$host" ]; then read -r _; else sleep 1; fi
collect
kill -s KILL -- $groups 0
