"""The Dockerfile of a new project: any Debian, Ubuntu or Alpine base, with what a sandbox needs on top."""

from __future__ import annotations

import json
from collections.abc import Mapping

HEADER = """\
# The image of this repository's sandboxes. After a change, run `codework image build`.
# It needs bash, coreutils, git and tar. The worktree is mounted at /workspace.
"""

PACKAGES = """\
USER root
RUN if command -v apk >/dev/null; then \\
        apk add --no-cache bash ca-certificates coreutils findutils git grep jq less ripgrep tar{node}; \\
    elif command -v apt-get >/dev/null; then \\
        apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \\
            bash ca-certificates git jq less ripgrep{node} \\
        && rm -rf /var/lib/apt/lists/*; \\
    else echo 'The base image is not Debian, Ubuntu or Alpine.' >&2; exit 1; fi
"""
IF_NO_NPM = " $(command -v npm >/dev/null || echo nodejs npm)"

NEWER_NODE = """\
# The agents need Node 22, which an older Debian or Ubuntu does not package.
RUN if [ "$(command -v node)" = /usr/bin/node ] && [ -e /etc/debian_version ] \\
        && node -e 'process.exit(+(parseInt(process.versions.node) >= 22))'; then \\
        npm install --prefix /opt/node node@22 \\
        && ln -s /opt/node/node_modules/.bin/node /usr/local/bin/node; fi
"""

USER = """\
# Containers run as the host's user, whose ids the build is given.
ARG UID=1000
ARG GID=1000
RUN grep -q '^agent:' /etc/passwd || { \\
        echo "agent:x:$UID:$GID::/home/agent:/bin/bash" >>/etc/passwd && echo "agent:x:$GID:" >>/etc/group \\
        && mkdir -p /home/agent && chown "$UID:$GID" /home/agent; }
"""


def dockerfile_text(
    base: str, package: str | None, needs_node: bool, tools: list[str], env: Mapping[str, str]
) -> str:
    """`base` is a Dockerfile's text, if only one `FROM`. `needs_node` is for a base that may have none."""
    node = IF_NO_NPM if needs_node else ""
    steps = [
        # A parser directive counts only at the very top.
        f"{base.strip()}\n\n{HEADER}" if base.startswith("#") else f"{HEADER}{base.strip()}\n",
        PACKAGES.format(node=node),
        NEWER_NODE if needs_node else "",
        f"RUN npm install -g {package} && npm cache clean --force\n" if package else "",
        "".join(f"ENV {name}={json.dumps(value, ensure_ascii=False)}\n" for name, value in env.items()),
        "# Add your project's own tools here.\n" + "".join(f"RUN {command}\n" for command in tools),
        USER,
    ]
    return "\n".join(filter(None, steps))
