# Runs the commands of a session, whose state is kept between them as a script in a file.
# So it survives `exit`, a timeout, and a restart of the container or the daemon.
#
# There are two such files, $cw_state and $cw_state.2, written in turn, so a save that fails spoils nothing.
# The line in $cw_state.at names the good one, and tells the daemon which command saved it and what was lost.
# Files are written over and not emptied: that needs no new room on a full disk, and no wait for the disk.
#
# The caller sets cw_state; cw_id, which is new for each command; cw_expected, if there should be a state;
# cw_base, the names of the sandbox's variables; and what applies to this command alone: cw_cwd, and
# NAME=VALUE pairs in cw_env.

cw_first_options=$BASHOPTS$SHELLOPTS cw_losses= cw_gone= cw_saved= cw_slot=1 cw_declared=()
declare -A cw_given=() cw_now=() cw_hidden=()
printf -v cw_every_name '"${!%s@}" ' {A..Z} {a..z} _
[[ -f $cw_state.at ]] && IFS=, read -r cw_slot _ <"$cw_state.at"
cw_from=$cw_state cw_to=$cw_state.2 cw_next=2
[[ $cw_slot == 2 ]] && cw_from=$cw_state.2 cw_to=$cw_state cw_next=1
cw_traps() { :; }

# The variables that are the session's own, not bash's or this script's.
cw_list_names() {
    local cw_name cw_case=-u
    builtin shopt -q nocasematch && cw_case=-s
    builtin shopt -u nocasematch
    cw_names=()
    eval "builtin set -- $cw_every_name"
    for cw_name in "$@" "${cw_declared[@]}"; do
        case $cw_name in
        cw_* | _ | BASH | BASH_[!ER]* | BASH_EXECUTION_STRING | BASHOPTS | BASHPID) ;;
        COMP_WORDBREAKS | DIRSTACK | EPOCHREALTIME | EPOCHSECONDS | EUID | FUNCNAME | GROUPS | HISTCMD) ;;
        LINENO | PIPESTATUS | PPID | PWD | RANDOM | SECONDS | SHELLOPTS | SHLVL | SRANDOM | UID) ;;
        *) cw_names+=("$cw_name") ;;
        esac
    done
    builtin shopt "$cw_case" nocasematch
}

cw_clear() {
    local cw_name
    for cw_name in "${cw_base[@]}"; do cw_now[$cw_name]=${!cw_name}; done
    if [[ ! -f $cw_from ]]; then
        [[ $cw_expected ]] && cw_losses+=,all
        cw_from=/dev/null
        return
    fi
    cw_list_names
    unset -v "${cw_names[@]}"
}

# A variable of the sandbox that has changed since the last command does here too, unless the session set it.
cw_follow_base() {
    local cw_name cw_old
    for cw_name in "${!cw_now[@]}" "${!cw_given[@]}"; do
        cw_old=${cw_given[$cw_name]+=}${cw_given[$cw_name]}
        [[ ${!cw_name+=}${!cw_name} == "$cw_old" ]] || continue
        if [[ ! ${cw_now[$cw_name]+=} ]]; then
            builtin unset -v "$cw_name"
        elif [[ =${cw_now[$cw_name]} != "$cw_old" ]]; then
            builtin export "$cw_name=${cw_now[$cw_name]}"
        fi
    done
}

# cw_move FOLDER: like cd, but `cd -` still goes where the session's last cd came from.
cw_move() {
    local OLDPWD
    builtin cd "$@"
}

# The session's folder is gone. As in a shell that had stayed open, the command runs in a deleted folder.
cw_enter_deleted() {
    local cw_parent
    cw_losses+=,folder
    for cw_parent in "${cw_gone%/*}" "$cw_scratch"; do
        command -p mkdir -- "$cw_parent/.$cw_id" && cw_move -- "$cw_parent/.$cw_id" || continue
        command -p rmdir -- "$PWD"
        cw_entered=$cw_gone PWD=$cw_gone
        return
    done
    cw_command='builtin echo "codework: the folder of the session is gone" >&2; builtin exit 1'
} 2>/dev/null

cw_enter() {
    local cw_pair cw_name
    cw_follow_base
    for cw_pair in "${cw_env[@]}"; do
        cw_name=${cw_pair%%=*}
        [[ -v $cw_name ]] && cw_hidden[$cw_name]=$(builtin declare -p "$cw_name")
        builtin export "$cw_pair"
    done
    cw_left=${cw_gone:-$PWD} cw_entered=$PWD
    if [[ $cw_cwd ]]; then
        cw_move -- "$cw_cwd" || cw_command='builtin exit 1'
        cw_entered=$PWD
    elif [[ $cw_gone ]]; then
        cw_enter_deleted
    fi
}

# Undoes cw_enter, except for what the command changed itself. Sets cw_folder to where the session stays.
cw_leave() {
    local cw_pair cw_name
    cw_folder=$PWD
    # The second case is a folder that has been renamed.
    if [[ $cw_cwd$cw_gone && $PWD == "$cw_entered" ]]; then
        cw_folder=$cw_left
    elif [[ ! . -ef $PWD ]] && cw_move -P . && [[ . -ef $PWD && $PWD == /* ]]; then
        cw_folder=$PWD
    fi
    for cw_pair in "${cw_env[@]}"; do
        cw_name=${cw_pair%%=*}
        [[ ${!cw_name} == "${cw_pair#*=}" ]] || continue
        builtin unset -v "$cw_name"
        eval "${cw_hidden[$cw_name]/#declare/declare -g}"
    done
}

# Only `declare -p` lists a variable that has attributes and no value yet, as after `declare -A table`.
cw_find_declared() {
    local cw_line cw_lines IFS=$'\n'
    { builtin declare -p && builtin printf '\0'; } 1<>"$cw_to" || return
    builtin mapfile -d '' -n 1 cw_lines <"$cw_to"
    builtin set -f
    for cw_line in $cw_lines; do
        [[ $cw_line == *=* || $cw_line != 'declare -'* ]] && continue
        builtin declare -p "${cw_line##* }" && cw_declared+=("${cw_line##* }")
    done
    builtin set +f
}

cw_print_state() {
    local cw_at cw_name cw_time
    builtin printf '}\nbuiltin cd -- %q || cw_gone=%q\n' "$cw_folder" "$cw_folder" || return
    builtin printf 'builtin unset OLDPWD\n'
    if [[ $BASHOPTS$SHELLOPTS != "$cw_first_options" ]]; then
        builtin set +o
        builtin shopt -p
    fi
    builtin umask -p
    for ((cw_at = ${#DIRSTACK[@]} - 1; cw_at > 0; cw_at--)); do
        builtin printf 'builtin pushd -n -- %q >/dev/null\n' "${DIRSTACK[cw_at]}"
    done
    for cw_name in -{S,H}{c,d,f,l,m,n,s,t,u,v}; do
        builtin printf 'builtin ulimit %s ' "$cw_name"
        builtin ulimit "$cw_name" || builtin echo '>/dev/null'
    done
    for cw_name in "${!cw_now[@]}"; do
        builtin printf 'cw_given[%s]=%q\n' "$cw_name" "${cw_now[$cw_name]}"
    done
    builtin printf -v cw_time '%(%s)T' -1
    builtin printf "printf -v cw_time '%%(%%s)T' -1; SECONDS=\$((cw_time - %s))\n" "$((cw_time - SECONDS))"
    builtin printf 'builtin set --'
    (($# == 0)) || builtin printf ' %q' "$@"
    builtin printf '\n'
    builtin declare -p "${cw_names[@]}"
    builtin unset -f cw_list_names cw_clear cw_follow_base cw_move cw_enter_deleted cw_enter cw_leave \
        cw_find_declared cw_print_state cw_resume cw_traps cw_return
    builtin declare -f
    builtin enable -n
    builtin alias -p
    builtin printf '%s\n' "cw_flags=$cw_flags cw_last=$cw_status; return"
}

# Text and not a function, since a function sees neither the arguments nor all of the traps.
cw_save='cw_status=$? cw_set=${-//[^aefuvxCET]/}
builtin set +aefuvxCET
if [[ $BASHPID == "$$" && ! $cw_saved ]]; then
    cw_saved=1 cw_flags=$cw_set
    builtin jobs %% && cw_losses+=,jobs
    cw_leave
    cw_find_declared
    cw_list_names
    {
        builtin printf "cw_traps() {\n:\n" >&9 && builtin trap -p >&9 && builtin trap - DEBUG ERR RETURN &&
            cw_print_state "$@" >&9
    } 9<>"$cw_to" && builtin printf "%s\n" "$cw_next,$cw_id$cw_losses" 1<>"$cw_state.at"
fi
cw_return() { return "$cw_status"; }
cw_return && :'

# Puts back the traps, the options and $?, last of all so that they do not bear on the lines above.
cw_resume() {
    builtin trap '{ builtin eval "$cw_save"; } >/dev/null 2>&1' EXIT
    [[ ${cw_flags-} ]] && builtin set "-$cw_flags"
    return "${cw_last-0}"
}
