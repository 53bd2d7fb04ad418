# What the scripts of files.py share. A write that fails, as on a full disk, leaves the file as it was.

shopt -s dotglob nullglob

fail() {
    printf '%s\n' "$1" >&2
    exit 1
}

make_parent() {
    local up=${1%/*}
    [[ -d $up/ ]] || mkdir -p -- "$up/."
}

describe() {
    QUOTING_STYLE=literal stat --printf '%f %s %.9Y %n\0%N\0' "$@"
}

# for_names COMMAND...: runs it on the names in stdin, each ended by NUL. Bash reads a pipe slowly: give a file.
for_names() {
    local names status=0
    while mapfile -d '' -n 1000 names && ((${#names[@]})); do
        "$@" "${names[@]}" </dev/null || status=1
    done
    return "$status"
}

# Sets draft to a free name in the folder of a path.
name_draft() {
    draft=${1%/*}/.codework-draft-$BASHPID-$RANDOM$RANDOM
}

# write_whole PATH SIZE [MODE]: from stdin. The path has a slash.
write_whole() {
    local file=$1 draft
    if [[ -L $file && ( -f $file || ! -e $file ) ]]; then
        file=$(readlink -f -- "$file" && echo .) || { cat >"$1"; return; }
        file=${file%$'\n.'}
    fi
    name_draft "$file"
    if [[ $file == */ || -e $file && ! ( -f $file && -w $file ) ]]; then
        # A device takes the bytes, and anything else says why it does not.
        cat >"$file" && set_mode "$file" "$3"
    elif [[ -e $file ]] && ! make_twin "$file" "$draft"; then
        write_in_place "$file" "$2" && set_mode "$file" "$3"
    elif ! { cat >"$draft" && set_mode "$draft" "$3"; }; then
        rm -f -- "$draft"
        return 1
    elif [[ ! -e $file ]]; then
        mv -fT -- "$draft" "$file" || ! rm -f -- "$draft"
    elif ! mv -fT -- "$draft" "$file" 2>/dev/null; then
        # It is a mount point.
        { rm -f -- "$draft" && write_in_place "$file" "$2"; } <"$draft" && set_mode "$file" "$3"
    fi
}

set_mode() {
    [[ ! $2 ]] || chmod "$2" -- "$1"
}

# Makes an empty file that can stand in for another: the same owner, mode and attributes, and no second name.
make_twin() {
    local both
    cp --attributes-only --preserve=all -- "$1" "$2" && both=$(stat -c '%h %u %g' -- "$1" "$2") &&
        [[ ${both%$'\n'*} == "${both#*$'\n'}" ]] && return
    rm -f -- "$2"
    return 1
} 2>/dev/null

# write_in_place PATH SIZE: the room is taken before a byte is changed.
write_in_place() {
    local size
    size=$(stat -c %s -- "$1") || return
    if ((size == 0)); then
        append_whole "$1"
    else
        (($2 <= size)) || head -c $(($2 - size)) /dev/zero | append_whole "$1" || return
        dd of="$1" bs=1M conv=notrunc status=none && truncate -s "$2" -- "$1"
    fi
}

append_whole() {
    local size
    [[ ! -e $1 ]] || size=$(stat -Lc %s -- "$1") || return
    cat >>"$1" && return
    if [[ $size ]]; then truncate -s "$size" -- "$1"; elif [[ ! -L $1 ]]; then rm -f -- "$1"; fi 2>/dev/null
    return 1
}

# move_whole PATH TO: between filesystems, mv would delete what it replaces before it has made the copy.
move_whole() {
    local draft disks
    disks=$(stat -Lc '%d %m' -- "${1%/*}/" "${2%/*}/") || return
    [[ ${disks%$'\n'*} != "${disks#*$'\n'}" ]] || { mv -fT -- "$1" "$2"; return; }
    name_draft "$2"
    cp -aT -- "$1" "$draft" && mv -fT -- "$draft" "$2" && { rm -rf -- "$1"; return; }
    rm -rf -- "$draft"
    return 1
}

# unpack_whole: the tar in stdin, into the current folder. The arrays folders and files name all that it holds.
unpack_whole() {
    local name draft status=0 present=() new=()
    for name in "${folders[@]}"; do
        [[ -L $name || -e $name && ! -d $name ]] && fail "$name: Not a directory"
        [[ -e $name ]] || new+=("$name")
    done
    for name in "${files[@]}"; do
        [[ -d $name && ! -L $name ]] && fail "$name: Is a directory"
        if [[ -e $name || -L $name ]]; then present+=("$name"); else new+=("$name"); fi
    done
    if [[ -w . ]]; then name_draft ./; else name_draft "$cw_folder/"; fi
    ((${#present[@]} == 0)) || { mkdir -- "$draft" && printf '%s\0' "${present[@]}" | for_names keep_old; } ||
        status=1
    if ((status == 0)) && ! tar -xf - --preserve-permissions --no-same-owner --delay-directory-restore \
        --no-recursion --anchored --exclude=.; then
        status=1
        ((${#new[@]} == 0)) || printf '%s\0' "${new[@]}" | for_names rm -rf --
        for name in "${present[@]}"; do mv -fT -- "$draft/$name" "$name"; done
    fi
    ((${#present[@]} == 0)) || rm -rf -- "$draft"
    return "$status"
}

# Tar unlinks what it replaces, so a second name keeps the old content.
keep_old() {
    cp -Pl --parents -t "$draft" -- "$@" 2>/dev/null || cp -a --remove-destination --parents -t "$draft" -- "$@"
}
