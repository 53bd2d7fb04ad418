#!/bin/bash
# engine.sh docker|podman FOLDER [FLAG...]: runs an engine that keeps everything in FOLDER and listens on FOLDER/sock.
# Docker gets the flags. Podman runs as whoever owns FOLDER.
# Start it in network and mount namespaces of its own, so that the machine's settings stay as they are.
set -eu
engine=$1 folder=$2

ip link set lo up
mount -t tmpfs tmpfs /run

if [[ $engine == docker ]]; then
    echo '{}' > "$folder/daemon.json"
    exec dockerd --host "unix://$folder/sock" --config-file "$folder/daemon.json" \
        --data-root "$folder/data" --exec-root "$folder/x" --pidfile "$folder/dockerd.pid" \
        --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false \
        --cgroup-parent /codework-tests "${@:3}"
fi

# Whatever it is told, Podman keeps some things here, such as the addresses that its networks have given out.
mount -t tmpfs tmpfs /var/lib

# Podman's default limits can be above the hard limits that it inherits.
files=$(ulimit -Hn)
export CONTAINERS_CONF=$folder/containers.conf
printf '[containers]\ndefault_ulimits = ["nofile=%s:%s", "nproc=4096:4096"]\n' "$files" "$files" > "$CONTAINERS_CONF"
# Docker takes a registry on loopback without TLS by itself.
export CONTAINERS_REGISTRIES_CONF=$folder/registries.conf
printf '[[registry]]\nlocation = "localhost"\ninsecure = true\n' > "$CONTAINERS_REGISTRIES_CONF"
user=$(stat -c %u "$folder")
as_owner=()
if ((user)); then
    { cat /etc/passwd; echo "rootless:x:$user:$user::$folder:/bin/sh"; } > /run/passwd
    echo rootless:200000:65536 > /run/subuid
    mount --bind /run/passwd /etc/passwd
    mount --bind /run/subuid /etc/subuid
    mount --bind /run/subuid /etc/subgid
    install -d -o "$user" /run/user
    as_owner=(setpriv --reuid "$user" --regid "$user" --clear-groups env XDG_RUNTIME_DIR=/run/user)
fi
exec "${as_owner[@]}" podman --root "$folder/data" --runroot "$folder/run" --tmpdir "$folder/tmp" \
    --network-config-dir "$folder/net" --cgroup-manager cgroupfs --events-backend file --runtime runc \
    system service --time=0 "unix://$folder/sock"
