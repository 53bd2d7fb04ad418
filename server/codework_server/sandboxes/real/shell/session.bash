# Runs the commands of a session, whose state is kept between them as a script in the file $cw_state.
# So it survives `exit`, a timeout, and a restart of the container or the daemon.
#
# The caller sets cw_state, and what applies to this command alone: cw_cwd, and NAME=VALUE pairs in cw_env.

# The variables that are the session's own, not bash's or this script's.
cw_list_names() {
    local cw_name
    cw_names=()
    eval "set -- $cw_every_name"
    for cw_name; do
        case $cw_name in
        cw_* | _ | BASH | BASH_[!ER]* | BASH_EXECUTION_STRING | BASH_REMATCH | BASHOPTS | BASHPID) ;;
        COMP_WORDBREAKS | DIRSTACK | EPOCHREALTIME | EPOCHSECONDS | EUID | FUNCNAME | GROUPS | HISTCMD) ;;
        LINENO | PIPESTATUS | PPID | PWD | RANDOM | SECONDS | SHELLOPTS | SHLVL | SRANDOM | UID) ;;
        *) cw_names+=("$cw_name") ;;
        esac
    done
}
printf -v cw_every_name '"${!%s@}" ' {A..Z} {a..z} _
cw_first_options=$BASHOPTS

cw_clear() {
    [[ -f $cw_state ]] || return 0
    cw_list_names
    unset -v "${cw_names[@]}"
}

cw_enter() {
    local cw_pair cw_name
    declare -gA cw_hidden=()
    for cw_pair in "${cw_env[@]}"; do
        cw_name=${cw_pair%%=*}
        [[ -v $cw_name ]] && cw_hidden[$cw_name]=$(declare -p "$cw_name")
        export "$cw_pair"
    done
    [[ $cw_cwd ]] || return 0
    cw_left=$PWD
    builtin cd -- "$cw_cwd" || exit
    cw_entered=$PWD
}

# What the command changed itself sticks, even where cw_enter had changed it first.
cw_leave() {
    local cw_pair cw_name
    [[ $cw_cwd && $PWD == "$cw_entered" ]] && builtin cd -- "$cw_left"
    for cw_pair in "${cw_env[@]}"; do
        cw_name=${cw_pair%%=*}
        [[ ${!cw_name} == "${cw_pair#*=}" ]] || continue
        unset -v "$cw_name"
        eval "${cw_hidden[$cw_name]/#declare/declare -g}"
    done
}

cw_save() {
    local cw_status=$? cw_flags=${-//[^aefuvxCET]/}
    [[ $BASHPID == "$$" ]] || return "$cw_status"
    set +aefuvxCET
    cw_leave
    cw_list_names
    unset -f cw_list_names cw_clear cw_enter cw_leave cw_resume cw_save
    # The file is written over and not emptied, since emptying one makes some filesystems wait for the disk.
    {
        builtin printf 'builtin cd -- %q\n' "$PWD"
        [[ $BASHOPTS == "$cw_first_options" ]] || builtin shopt -p
        builtin umask -p
        builtin declare -p "${cw_names[@]}"
        builtin declare -f
        builtin alias -p
        [[ -o pipefail ]] && builtin echo 'set -o pipefail'
        builtin echo "cw_flags=$cw_flags cw_last=$cw_status; return"
    } 1<>"$cw_state"
    cw_save() { return; }
    return "$cw_status"
}

# Puts back the options and $?, last of all so that they do not bear on the lines above.
cw_resume() {
    trap '{ cw_save; } 2>/dev/null' EXIT
    [[ ${cw_flags-} ]] && set "-$cw_flags"
    return "${cw_last-0}"
}
