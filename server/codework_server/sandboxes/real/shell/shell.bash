# The functions of a shell that the daemon holds open. It runs one job at a time.
#
# A job writes to two FIFOs, which are relayed to the daemon. Marks in both streams frame its output, so its
# end does not wait for a background child that still holds them.
#
# A job's processes are tagged with a soft limit on file locks, which Linux no longer enforces. Unlike a
# process group or a variable, that survives setsid, a double fork and env -i. Other systems get a group.
#
# Every name starts with cw_, so as not to meet the environment's.

cw_folder= cw_spare=
exec 3>&2 2>/dev/null
set -m
trap 'cw_kill_job; cw_stop_relays; rm -rf -- "$cw_folder"' EXIT
trap exit PIPE TERM HUP

# The daemon's own scripts run in the C locale, which a caller's program must not inherit.
cw_locale=${LC_ALL-}
cw_restore_locale() {
    if [[ $cw_locale ]]; then LC_ALL=$cw_locale; else unset LC_ALL; fi
}

cw_tag() {
    [[ -r /proc/self/limits ]] && ulimit -S -x "$1" 2>/dev/null
}

# cw_has_tag PID PATTERN
cw_has_tag() {
    local cw_limits
    read -r -d '' cw_limits <"/proc/$1/limits"
    [[ $cw_limits == *'Max file locks            '$2' '* ]]
} 2>/dev/null

# cw_find PATTERN: sets cw_found to the living processes that have such a tag, but for this shell's own.
cw_find() {
    local cw_pid cw_stat
    cw_found=()
    for cw_pid in /proc/[0-9]*; do
        cw_pid=${cw_pid#/proc/}
        cw_has_tag "$cw_pid" "$1" || continue
        [[ " $$ $BASHPID $cw_supervisor $cw_out $cw_err " == *" $cw_pid "* ]] && continue
        read -r -d '' cw_stat <"/proc/$cw_pid/stat"
        [[ ${cw_stat##*) } == [!Z]* ]] && cw_found+=("$cw_pid")
    done
} 2>/dev/null

# Reading a FIFO that nobody writes to is a sleep that starts no process.
cw_sleep() {
    if [[ -p $cw_folder/idle ]]; then read -r -t "$1" <>"$cw_folder/idle"; else sleep "$1"; fi
}

# cw_kill PATTERN [GROUP [SIGNAL]]: ends all that has such a tag or, where there are no tags, the group.
# They get SIGTERM and two seconds first, in which git, for one, removes its lock files.
cw_kill() {
    local cw_turn cw_found cw_killed= cw_until=$((SECONDS + 3))
    cw_find_living "$@" || return 0
    # All are stopped meanwhile, or a script could see its command end and start the next.
    kill -STOP -- "${cw_found[@]}"
    kill "-${3:-TERM}" -- "${cw_found[@]}"
    kill -CONT -- "${cw_found[@]}"
    for ((cw_turn = 0; cw_turn < 44 && SECONDS < cw_until; cw_turn++)); do
        if ((cw_turn < 4)); then cw_sleep 0.005; else cw_sleep 0.05; fi
        cw_find_living "$@" || return 0
    done
    # Until a pass finds nothing new. A process that waits for a dead disk outlives even SIGKILL.
    while [[ ${cw_found[*]} != "$cw_killed" ]]; do
        kill -KILL -- "${cw_found[@]}"
        cw_killed=${cw_found[*]}
        cw_find_living "$@" || break
    done
    return 0
} 2>/dev/null

cw_find_living() {
    cw_find "$1"
    [[ $2 && ! -r /proc/self/limits ]] && kill -0 -- "-$2" && cw_found=("-$2")
    ((${#cw_found[@]}))
}

cw_kill_job() {
    [[ $cw_job ]] || return
    # Its supervisor goes first, or that would report the end of the job too.
    kill -KILL "$cw_job"
    cw_kill "$cw_job_tag" "$cw_job"
    kill -KILL -- "-$cw_job"
}

# cw_print_work PATTERN: what changes for as long as the processes with such a tag compute, read or write.
cw_print_work() {
    local cw_pid cw_found cw_stat cw_fields
    cw_find "$1"
    for cw_pid in "${cw_found[@]}"; do
        read -r -d '' cw_stat <"/proc/$cw_pid/stat"
        cw_fields=(${cw_stat##*) })
        read -r -d '' cw_stat <"/proc/$cw_pid/io"
        echo "${cw_fields[*]:11:4} ${cw_stat%%syscr*}"
    done
} 2>/dev/null

# Sets cw_oom to how many processes the kernel has killed in this control group for lack of memory.
cw_count_oom() {
    local cw_file cw_name cw_value
    cw_oom=0
    for cw_file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
        while read -r cw_name cw_value; do
            [[ $cw_name == oom_kill ]] && cw_oom=$cw_value
        done <"$cw_file"
    done
} 2>/dev/null

# cw_ref GIT_FOLDER REF: without starting git, sets cw_report to the ref's commit and to HEAD's branch.
cw_ref() {
    local cw_packed cw_head
    # Only from plain files: a FIFO would hold this shell for ever.
    if ! { [[ -f $1/$2 ]] && read -r -n 100 cw_report <"$1/$2"; }; then
        [[ -f $1/packed-refs ]] && read -r -d '' cw_packed <"$1/packed-refs"
        [[ $cw_packed$'\n' =~ ([0-9a-f]{40,64})\ "$2"$'\n' ]] && cw_report=${BASH_REMATCH[1]}
    fi
    [[ -f $1/HEAD ]] && read -r -n 500 cw_head <"$1/HEAD"
    [[ $cw_head == 'ref: '* ]] && cw_report+=" $cw_head"
}

# Replaced by a caller that wants to learn something after each job, at no cost of another one.
cw_after() { :; }

cw_make_fifos() {
    [[ -d $1 ]] && rm -f -- "$1"/{1,2,idle} && mkfifo -- "$1"/{1,2,idle}
}

# A job may have deleted or filled /tmp. The daemon can name another folder in cw_spare.
cw_make_folder() {
    local cw_parent
    for cw_parent in "${TMPDIR:-/tmp}" ${cw_spare:+"$cw_spare"} /dev/shm; do
        [[ -d $cw_folder ]] && rm -rf -- "$cw_folder"
        cw_folder=$(mktemp -d "$cw_parent/codework.XXXXXXXX" 2>&3) && cw_make_fifos "$cw_folder" 2>&3 && return
    done
    exit
}

# A relay is a cat that reads its FIFO again after each end of file, which spares a job two processes.
# One job uses up at most two of its turns.
cw_turns=64
cw_start_relays() {
    local cw_names
    cw_stop_relays
    [[ -p $cw_folder/1 && -p $cw_folder/2 ]] || cw_make_fifos "$cw_folder" || cw_make_folder
    printf -v cw_names '%*s' "$cw_turns" ''
    (cw_relay ${cw_names// /1 }) 3>&- &
    cw_out=$!
    (cw_relay ${cw_names// /2 }) >&3 3>&- &
    cw_err=$! cw_jobs_left=$((cw_turns / 2 - 1))
}

cw_relay() {
    # Tagged as the sandbox's but as no job's, in case this shell is killed and leaves it behind.
    cw_tag "${cw_job_tag:0:9}000000000"
    cd -- "$cw_folder" && exec cat "$@"
} </dev/null

cw_stop_relays() {
    [[ $cw_out ]] || return 0
    kill -KILL "$cw_out" "$cw_err"
    wait "$cw_out" "$cw_err"
    cw_out= cw_err= cw_jobs_left=0
}

cw_relays_work() {
    [[ -p $cw_folder/1 && -p $cw_folder/2 ]] && kill -0 "$cw_out" && kill -0 "$cw_err"
}

# Whether both relays have seen the end of their FIFO. Without /proc that cannot be known.
cw_relays_rest() {
    local cw_file
    [[ -e /proc/$cw_out/fd/1 && -e /proc/$cw_err/fd/1 ]] || return
    for cw_file in "/proc/$cw_out/fd/"* "/proc/$cw_err/fd/"*; do
        [[ $cw_file -ef $cw_folder/1 || $cw_file -ef $cw_folder/2 ]] && return 1
    done
    return 0
}

cw_end() {
    local cw_report= cw_note=
    cw_after
    [[ -f $cw_note_file ]] && read -r -n 200 cw_note _ <"$cw_note_file"
    # The job may have killed its relays.
    kill -0 "$cw_out" || exec 4>&1
    kill -0 "$cw_err" || exec 5>&3
    printf '\1%s>\n' "$cw_mark" >&4
    exec 4>&-
    printf '\1%s>%s %s %s\n' "$cw_mark" "$1" "$cw_note" "$cw_report" >&5
    exec 5>&-
}

# cw_run MARK TAG INPUT_SIZE SCRIPT NOTE_FILE: starts a job, and returns to listen for cw_stop.
cw_run() {
    local cw_input=/dev/null
    cw_mark=$1 cw_job_tag=$2 cw_note_file=$5
    ((cw_jobs_left-- > 0)) && cw_relays_work || cw_start_relays
    if (($3)); then
        cw_input=$cw_folder/in
        # Unlike a redirection, tee reads to the end even if it cannot write.
        head -c "$3" | tee -- "$cw_input" 2>&3 >/dev/null || cw_input=
        # The daemon ends the input with a line, so that a job never gets the half that a lost connection left.
        read -r _ || exit
        [[ $cw_input ]] || { cw_refuse; return; }
    fi
    printf '\1%s<' "$cw_mark"
    printf '\1%s<' "$cw_mark" >&3
    (
        exec 4>"$cw_folder/1" 5>"$cw_folder/2"
        trap : TERM HUP INT QUIT
        # With a tag to find it by, the job gets a group of its own, in which `kill 0` spares this shell.
        cw_tag "$cw_job_tag" && set -m
        cw_script=$4 cw_supervisor=$BASHPID
        set --
        (eval "$cw_script") >&4 2>&5 3>&- 4>&- 5>&-
        cw_end $?
    ) <"$cw_input" &
    cw_job=$!
}

# cw_ping MARK: answers like a job with no output, and starts no process.
cw_ping() {
    printf '\1%s<\1%s>\n' "$1" "$1"
    printf '\1%s<\1%s>\n' "$1" "$1" >&3
}

# Ends a job that never began, in a way that the daemon can tell from any status.
cw_refuse() {
    printf '\1%s<\1%s>\n' "$cw_mark" "$cw_mark"
    printf '\1%s<\1%s>refused\n' "$cw_mark" "$cw_mark" >&3
}

cw_stop() {
    cw_kill_job
    if cw_relays_work; then exec 4>"$cw_folder/1" 5>"$cw_folder/2"; else exec 4>&1 5>&3; fi
    cw_end 137
}

# The daemon has all of the job's output. Whatever a background child still writes is thrown away.
cw_settle() {
    [[ $cw_job ]] && wait "$cw_job"
    cw_job=
    [[ -e $cw_folder/in ]] && rm -f -- "$cw_folder/in"
    cw_relays_rest || cw_let_go
}

cw_let_go() {
    [[ -p $cw_folder/1 && -p $cw_folder/2 ]] || return
    # Opening a FIFO to read waits for a writer, so for a moment this shell is one.
    exec 4<>"$cw_folder/1" 5<>"$cw_folder/2" 6<"$cw_folder/1" 7<"$cw_folder/2" 4>&- 5>&-
    cw_stop_relays
    if ! cw_is_spent 6 || ! cw_is_spent 7; then
        cat <&6 >/dev/null 3>&- 7<&- &
        cat <&7 >/dev/null 3>&- 6<&- &
        disown -a
        rm -f -- "$cw_folder"/{1,2}
    fi
    exec 6<&- 7<&-
}

# Whether a FIFO is empty and has no writer.
cw_is_spent() {
    read -t 0 -u "$1" && ! read -r -d '' -n 1 -u "$1" _
}
