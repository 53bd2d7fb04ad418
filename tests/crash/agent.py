"""A `command` agent whose every line and commit is known beforehand, and the checks of its run."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from codework_client import command
from codework_protocol.runs import COMPLETION_SIGNAL
from tests.rigs.repositories import git, lfs_content

LINES = 8
# It counts its own starts, so an iteration that is started twice, or never, shows in all that follows.
SCRIPT = """
    echo started >>"$NAME"; mapfile starts <"$NAME"; n=${#starts[@]}
    for ((i = 1; i <= LINES_EACH; i++)); do echo "$n.$i é"; echo "$n.$i" >&2; read -t 0.02 <> <(:); done
    [[ $SUBMODULE ]] && git -C library -c user.name=A -c user.email=a@example.com \\
        commit -q --allow-empty -m "$NAME $n" && git add library
    git add "$NAME" && git commit -qm "$NAME $n" || exit 99
    ((n < ITERATIONS)) && exit 0
    [[ $UNCOMMITTED ]] && echo "$NAME" >"$UNCOMMITTED"
    echo "$LAST_WORD"; exit "$STATUS"
"""


@dataclass
class Task:
    name: str
    iterations: int
    status: int
    """Of the last iteration."""
    uncommitted: str = ""
    """A file that it leaves behind."""
    submodule: bool = False
    """Each commit also moves the submodule to a new commit."""

    def options(self):
        env = {
            "NAME": self.name,
            "LINES_EACH": str(LINES),
            "ITERATIONS": str(self.iterations),
            "STATUS": str(self.status),
            "UNCOMMITTED": self.uncommitted,
            "SUBMODULE": "yes" * self.submodule,
            "LAST_WORD": self._last_word,
        }
        return {"agent": command(SCRIPT, env=env), "name": self.name, "max_iterations": self.iterations + 1}

    @property
    def _last_word(self):
        return "giving up" if self.status else COMPLETION_SIGNAL

    async def check(self, client, repository, result, seen):
        """`seen` is what a client that streamed through every kill was given."""
        numbers = range(1, self.iterations + 1)
        lines = [f"{n}.{i}" for n in numbers for i in range(1, LINES + 1)]
        said = "".join(f"{line} é\n" for line in lines) + f"{self._last_word}\n"
        outcome = result.status, result.error and result.error.kind
        assert outcome == (("failed", "agent_failed") if self.status else ("succeeded", None)), result
        assert [each.exit_code for each in result.iterations] == [0] * (self.iterations - 1) + [self.status]

        assert [event.seq for event in seen] == list(range(1, len(seen) + 1)), seen
        assert seen == [event async for event in client.events(run_id=result.run_id)]
        frame = [event.type for event in seen if event.type not in ("text", "stderr", "notice")]
        each_time = ["iteration.started", "iteration.ended"]
        assert frame == ["run.started", *each_time * self.iterations, "run.ended"], frame
        assert _text(seen, "text") == result.stdout == said, (seen, result.stdout)
        assert _text(seen, "stderr").split() == lines, seen
        logged = Path(result.log_path).read_text()
        assert logged.count("é") == len(lines), logged

        subjects = [f"{self.name} {n}" for n in numbers]
        assert [commit.subject for commit in result.commits] == subjects, result
        assert [each.commits for each in result.iterations] == [[commit] for commit in result.commits], result
        assert result.files_changed == 1 + bool(self.uncommitted), result
        branch = result.merged_into or result.branch
        await asyncio.to_thread(
            git, repository, "merge-base", "--is-ancestor", result.commits[-1].sha, branch
        )
        await asyncio.to_thread(self._check_stores, repository, result.commits)

    def _check_stores(self, repository, commits):
        for number, commit in enumerate(commits, 1):
            assert lfs_content(repository, f"{commit.sha}:{self.name}") == "started\n" * number
            if self.submodule:
                inner = git(repository, "rev-parse", f"{commit.sha}:library")
                assert git(repository / "library", "log", "-1", "--format=%s", inner) == commit.subject


def _text(events, kind):
    return "".join(event.text for event in events if event.type == kind)
