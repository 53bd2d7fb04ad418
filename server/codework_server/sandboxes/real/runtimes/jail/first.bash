# The first process of a jail. It starts every other, so all have the restrictions that bubblewrap gave it.
#
# $1 is a folder of FIFOs. Each line in its `requests` names four more: the streams of a program, and one for
# its status. The first line of stdin is the program's command line. $2, if not empty, limits the processes.

door=$1
[[ -z $2 ]] || ulimit -u "$2" || ulimit -u hard || exit
exec 3<>"$door/requests" || exit
echo ready
exec </dev/null >/dev/null 2>&1
# Without job control, a background program would ignore SIGINT.
set -m

name=
# A jail whose folder was deleted can never be reached again, so it ends.
while [[ -p $door/requests ]]; do
    read -r -t 30 -u 3 part || { name+=$part; continue; }
    name+=$part
    (
        exec 3>"$door/$name.status" >"$door/$name.stdout" 2>"$door/$name.stderr" <"$door/$name.stdin" || exit
        trap : TERM HUP INT QUIT
        echo started >&3
        read -r command || exit
        (eval "exec $command") 3>&-
        echo $? >&3
    ) &
    disown -a
    name=
done
