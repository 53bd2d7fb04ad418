"""One agent implements, the tests run, and a second agent reviews, all in one warm container.

Run it in a repository that has had `codework init` and `codework image build`, with the keys of Claude
Code and Codex in .codework/.env:

    python implement_then_review.py 42
"""

import asyncio
import sys
from pathlib import Path

from codework_client import DriverChoice, claude_code, codex, connect, docker


async def main(issue: str, where: DriverChoice) -> None:
    hooks = {"sandbox": {"onSandboxReady": [{"command": "npm install", "timeoutMs": 600_000}]}}
    async with (
        connect() as codework,
        await codework.create_sandbox(sandbox=where, branch=f"agent/fix-{issue}", hooks=hooks) as sandbox,
    ):
        work = await sandbox.run(
            agent=claude_code("claude-opus-5-5"),
            prompt_file=Path(__file__).with_name("implement.md"),
            prompt_args={"ISSUE": issue},
            max_iterations=5,
            check=True,
        )
        print("implemented:", [commit.subject for commit in work.commits])

        tests = await sandbox.exec("npm test 2>&1", timeout_ms=600_000)
        print("tests:", "passed" if tests.exit_code == 0 else "failed")

        review = await sandbox.run(
            f"Review the last {len(work.commits)} commits. Fix and commit what is wrong. "
            f"The tests said:\n{tests.stdout}",
            agent=codex("gpt-6.2-sol"),
            check=True,
        )
        print("reviewed:", [commit.subject for commit in review.commits])


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], docker()))
