"""Leaves a pod with loopback alone, which holds even in a cluster that ignores NetworkPolicies."""

from __future__ import annotations

import copy

from codework_protocol.drivers import Document

from .manifests import CONTAINER

# 0x8914 sets an interface's flags. Whether this worked is checked from the sandbox's own container.
_UNPLUG = """
for name in /sys/class/net/*/; do
    name=${name%/} name=${name##*/}
    [[ $name == lo ]] || ip link set "$name" down || python3 -c "$1" "$name" || perl -e "$2" "$name"
done; :
"""
_IN_PYTHON = (
    "import fcntl, socket, struct, sys; "
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16s24x', sys.argv[1].encode()))"
)
_IN_PERL = "socket S, 2, 2, 0; $request = pack 'a16 x24', shift; ioctl S, 0x8914, $request"
FIND_NETWORK = """
for name in /sys/class/net/*/; do
    [[ $name == */lo/ ]] || { read -r flags <"${name}flags" && ((flags % 2 == 0)); } || echo plugged
done
"""
ONLY_A_POLICY = (
    "Only a NetworkPolicy keeps this pod from going round the gateway, and some clusters ignore those. To "
    "have its network taken down, use a namespace that allows NET_ADMIN, and an image with ip, python3 "
    "or perl."
)


def unplugged(pod: Document) -> Document:
    """With a last init container, the only one that may change the network."""
    pod = copy.deepcopy(pod)
    main = next(each for each in pod["spec"]["containers"] if each["name"] == CONTAINER)
    step = {name: main[name] for name in ("image", "imagePullPolicy", "resources") if name in main} | {
        "name": "unplug",
        "command": ["bash", "-c", _UNPLUG, "unplug", _IN_PYTHON, _IN_PERL],
        "securityContext": {
            "runAsUser": 0,
            "runAsNonRoot": False,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN"]},
        },
    }
    pod["spec"].setdefault("initContainers", []).append(step)
    return pod
