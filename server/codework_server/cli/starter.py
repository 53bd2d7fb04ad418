"""The files that `codework init` writes."""

from typing import NamedTuple


class Installation(NamedTuple):
    package: str | None
    keys: tuple[str, ...]


AGENTS = {
    "claude-code": Installation(
        "@anthropic-ai/claude-code", ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
    ),
    "codex": Installation("@openai/codex", ("OPENAI_API_KEY",)),
    "pi": Installation(
        "@earendil-works/pi-coding-agent", ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY")
    ),
    "opencode": Installation("opencode-ai", ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENCODE_API_KEY")),
    "gemini": Installation("@google/gemini-cli", ("GEMINI_API_KEY",)),
    "builtin": Installation(None, ()),
}

DOCKERFILE = """\
# The image of this repository's sandboxes. After a change, run `codework image build`.
# It needs bash, coreutils, git and tar. The worktree is mounted at /workspace.
FROM docker.io/library/node:22-bookworm

RUN apt-get update \\
    && apt-get install -y --no-install-recommends jq less ripgrep \\
    && rm -rf /var/lib/apt/lists/*
{install}
# Add your project's own tools here.

# Containers run as the host's user, whose ids the build is given.
ARG UID=1000
ARG GID=1000
RUN groupmod --non-unique --gid "$GID" node \\
    && usermod --non-unique --uid "$UID" --gid "$GID" --login agent --home /home/agent --move-home node
"""

PROMPT = """\
# Context

You are on the branch {{SOURCE_BRANCH}}. Its latest commits:

!`git log --oneline -10`

# Task

Describe the task here.

# When you are done

Commit your work, and then say <promise>COMPLETE</promise>.
"""

ENV_EXAMPLE = """\
# Copy this to .env, which git ignores. Every sandbox of this repository gets these variables.
# An empty value takes the daemon's. Nothing else of the daemon's environment goes in.
"""


def starter_files(agent: Installation) -> dict[str, str]:
    install = f"\nRUN npm install -g {agent.package} && npm cache clean --force\n" if agent.package else ""
    return {
        "Dockerfile": DOCKERFILE.format(install=install),
        "prompt.md": PROMPT,
        ".env.example": ENV_EXAMPLE + "".join(f"{key}=\n" for key in agent.keys),
        ".gitignore": ".env\nlogs/\nstate/\nworktrees/\n",
    }
