"""What a backlog must do on every real driver."""

from codework_client import command
from tests.agents.steps import committing
from tests.rigs.repositories import git

from .tasks import (
    branches,
    files_on,
    on_feedback,
    outcomes,
    start_backlog,
    task,
    until_exists,
    until_task,
    writing,
)

SET_UP = "mkdir -p node_modules; cat /proc/sys/kernel/random/uuid >node_modules/stamp"
GO = "node_modules/go"


class BacklogContract:
    async def test_one_set_up_a_conflict_a_review_and_a_failure(self, client, setup, repository):
        def adding(name):
            resolve = "printf 'a\\nb\\n' >both; git commit -qam resolved"
            first = f"cp node_modules/stamp {name}; git add {name}; {writing('both', name)}"
            return on_feedback("conflicts with main", resolve, f"{until_exists(GO)}; {first}")

        hooks = {"sandbox": {"onSandboxReady": [{"command": SET_UP}]}}
        egress = {"allow": []} if setup.driver == "jail" else None  # The other images lack a forwarder.
        backlog = await start_backlog(
            *(client, repository, task("a", adding("a")), task("b", adding("b"))),
            task("later", f"ls a b && {committing('bad')}", after="ab"),
            sandbox=client.create_params(setup.choice(), repository, hooks=hooks, egress=egress),
            review=command("git log -1 --format=%s"),
            check="ls node_modules/stamp && ! ls bad",
            parallel=2,
            max_fixes=0,
        )
        # They conflict only if both begin before either is merged.
        for name in "ab":
            await until_task(backlog, name, lambda each: each.run_ids)
        for each in (await backlog.refresh()).tasks[:2]:
            await client.sandbox_exec(sandbox_id=each.sandbox_id, command=f"touch {GO}")
        ended = await backlog.wait()
        assert list(outcomes(ended).values()) == ["merged", "merged", ("failed", "check_failed")], ended
        assert (repository / "a").read_text() == (repository / "b").read_text()
        assert ((repository / "both").read_text(), files_on(repository)) == ("a\nb\n", {"a", "b", "both"})
        assert branches(repository) == {ended.tasks[2].branch}
        assert git(repository, "show", f"{ended.tasks[2].branch}:bad") == "bad"
        assert await client.sandboxes({"codework.backlog": backlog.id}) == []
