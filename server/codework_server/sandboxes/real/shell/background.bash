# The functions behind `process.*`. All about a process is in its folder, $cw_spool:
#
#   about               its tag, and its description
#   program             the pid of its command
#   in                  a FIFO to its stdin, for as long as that is open
#   1.OFFSET, 2.OFFSET  the last two segments of its stdout and of its stderr
#   dropped             exists if output could not be stored

# cw_pump STREAM KEPT_BYTES. Unlike head or split, dd writes whatever it reads at once, in every version.
cw_pump() {
    local cw_at=0 cw_size=0 cw_now cw_old= cw_name
    while printf -v cw_name '%s/%s.%020d' "$cw_spool" "$1" $cw_at; do
        dd bs=64K count=16 status=none >>"$cw_name" && cw_now=$(stat -c %s -- "$cw_name") || break
        ((cw_now > cw_size)) || return 0
        cw_size=$cw_now
        if ((cw_size >= $2)); then
            [[ $cw_old ]] && rm -f -- "$cw_old"
            cw_old=$cw_name cw_at=$((cw_at + cw_size)) cw_size=0
        fi
    done
    : >"$cw_spool/dropped"
    cat >/dev/null
}

# cw_keep SCRIPT TAG KEPT_BYTES. The script has a tag of its own, so that a kill spares its last output.
cw_keep() {
    local cw_first cw_second cw_code
    cd -- "$cw_spool" && mkfifo in release out err || return
    cw_pump 1 "$3" <out &
    cw_first=$!
    cw_pump 2 "$3" <err &
    cw_second=$!
    # Opening one end of a FIFO waits for the other, so for a moment this shell has both.
    exec 7<>release 6<>in 8>in 9<in 6>&-
    # This holds stdin open between writes, until it is released.
    read -r _ <&7 9<&- &
    exec 8>&-
    set -m
    (
        cw_tag "$2"
        echo $BASHPID >program
        cw_restore_locale
        eval "$1"
    ) <&9 >out 2>err 7>&- 9<&- &
    exec 9<&-
    wait $!
    cw_code=$?
    rm -f in
    echo >&7
    wait $cw_first $cw_second
    return $cw_code
}

cw_await_start() {
    until [[ -s $cw_spool/program ]]; do
        cw_is_running || break
        cw_sleep 0.002
    done
    [[ -s $cw_spool/program ]]
}

# It fails if the process does not take all of stdin.
cw_write() {
    [[ -p $cw_spool/in ]] && exec 6<>"$cw_spool/in" 7>"$cw_spool/in" 6>&- && cat >&7
}

cw_close_input() {
    [[ -p $cw_spool/in ]] || return 0
    rm -f -- "$cw_spool/in"
    echo 1<>"$cw_spool/release"
}

# One line: "running", "lost", or the status and whether the kernel killed something for lack of memory.
cw_print_state() {
    local cw_state=running
    cw_is_running || read -r -n 20 cw_state <"$cw_spool/exit" || cw_state=lost
    [[ -e $cw_spool/dropped ]] && cw_state+=' dropped'
    echo "$cw_state"
} 2>/dev/null

cw_print_about() {
    local cw_text
    { read -r cw_own_tag && read -r cw_text; } <"$cw_spool/about" || return 0
    printf '%s\n' "$cw_text"
    cw_print_state
} 2>/dev/null

# cw_measure STREAM: sets cw_segments, and cw_total to all that the stream has had.
cw_measure() {
    local cw_size
    cw_segments=("$cw_spool/$1".*) cw_total=0
    [[ -f ${cw_segments[-1]} ]] && cw_size=$(stat -c %s -- "${cw_segments[-1]}") || return
    cw_total=$((10#${cw_segments[-1]##*.} + cw_size))
}

# cw_print_output STREAM OFFSET MOST KEPT_BYTES: a line with the start, the length and the total; the bytes.
cw_print_output() {
    local cw_turn cw_from cw_index cw_start cw_end cw_length
    # A segment can go between being seen and being opened.
    for cw_turn in {1..20}; do
        cw_measure "$1" || continue
        cw_from=$((cw_total - $4 > $2 ? cw_total - $4 : $2)) cw_end=$cw_total
        for ((cw_index = ${#cw_segments[@]} - 1; ; cw_index--)); do
            cw_start=$((10#${cw_segments[cw_index]##*.}))
            ((cw_index && cw_start > cw_from)) || break
            cw_end=$cw_start
        done
        cw_from=$((cw_start > cw_from ? cw_start : cw_from))
        cw_length=$((cw_end - cw_from > $3 ? $3 : cw_end < cw_from ? 0 : cw_end - cw_from))
        exec 6<"${cw_segments[cw_index]}" || continue
        echo "$cw_from $cw_length $cw_total"
        ((cw_length)) || return 0
        dd bs=1M iflag=skip_bytes,count_bytes skip=$((cw_from - cw_start)) count=$cw_length status=none <&6
        return
    done
    echo "$2 0 $2"
} 2>/dev/null

# cw_await MILLISECONDS [STDOUT_TOTAL STDERR_TOTAL]: for the end, or for more output. A quiet one is asked less.
cw_await() {
    local cw_left=$1 cw_pause=2 cw_seconds
    while ((cw_left > 0)) && cw_is_running; do
        if [[ $2 ]]; then
            cw_measure 1 && ((cw_total > $2)) && break
            cw_measure 2 && ((cw_total > $3)) && break
        fi
        cw_pause=$((cw_pause < 100 ? cw_pause * 3 / 2 : cw_pause))
        printf -v cw_seconds 0.%03d $((cw_pause < cw_left ? cw_pause : cw_left))
        cw_sleep "$cw_seconds"
        ((cw_left -= cw_pause))
    done
    return 0
}
