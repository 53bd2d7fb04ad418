# Git's filter for LFS files, where the image has no git-lfs: `bash lfs.bash clean|smudge BORROWED`.
# It keeps objects where git-lfs does, so either can go on from the other. BORROWED is the host's store.
set -euo pipefail
export LC_ALL=C
borrowed=$2
store=$(git rev-parse --git-common-dir)/lfs
pointer=$'^version https://git-lfs\\.github\\.com/spec/v1\r?\n(ext-[^\n]*\n)*oid sha256:([0-9a-f]{64})\r?\nsize [0-9]+[[:space:]]*$'

[[ -d $store/tmp ]] || mkdir -p "$store/tmp"
input=$(mktemp "$store/tmp/XXXXXXXXXX")
trap '[[ ! -e $input ]] || rm -f "$input"' EXIT
cat >"$input"

# Succeeds, and sets `oid`, if the input is a pointer. `read` fails only if it meets the end before a NUL or 1 KiB.
read_pointer() {
    local text
    ! IFS= read -r -d '' -n 1024 text <"$input" && [[ $text =~ $pointer ]] && oid=${BASH_REMATCH[2]}
}

find_object() {
    name=${oid:0:2}/${oid:2:2}/$oid
    for object in "$borrowed/$name" "$store/objects/$name"; do
        [[ -f $object ]] && return
    done
}

if [[ $1 == smudge ]]; then
    if ! read_pointer; then
        cat "$input"
    elif find_object; then
        cat "$object"
    else
        echo "codework: the LFS object $oid is not in the sandbox, so its file is a pointer" >&2
        cat "$input"
    fi
elif [[ ! -s $input ]] || read_pointer; then
    cat "$input"
else
    oid=$(sha256sum <"$input") size=$(wc -c <"$input")
    oid=${oid%% *}
    if ! find_object; then
        mkdir -p "${object%/*}"
        mv "$input" "$object"
    fi
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n' "$oid" "$size"
fi
