import json

from tests.agents.steps import committing
from tests.rigs.repositories import commit, git

from .tasks import AGENT, branches, files_on


def test_the_sample_backlog_of_init_runs_with_its_prompts_as_written(daemon, repository):
    assert daemon.cli("init", "--driver", "local", cwd=repository).returncode == 0
    assert daemon.cli("trust", cwd=repository).returncode == 0
    sample = repository / ".codework/tasks.md"
    *others, last = (line for line in sample.read_text().splitlines() if line[:2] == "- ")
    sample.write_text(sample.read_text().replace("\n- ", "\n- [x] ", len(others)))
    done = daemon.cli("backlog", "run", sample, "--command", "cat >asked", cwd=repository)
    assert done.returncode == 0 and "1 merged" in done.stdout, done.stdout + done.stderr
    assert (repository / "asked").read_text() == last[2:]


def test_issues_on_stdin_through_a_template_to_ready(daemon, repository):
    commit(repository, {"template.md": "echo {{NAME}} >{{NAME}}\n{{TASK}}"})
    issues = json.dumps([{"number": 1, "title": "!`touch ran` {{NAME}}"}, {"number": 2, "title": "B"}])
    options = ["-d", "local", "--command", AGENT.command, "--template", "template.md", "--ready", "-j2"]
    options += ["--check", "echo why; ! ls issue-2 ran 2>&1 | grep -q '^[ir]'", "--max-fixes", "0"]
    done = daemon.cli("backlog", "run", "-", *options, input=issues, cwd=repository)
    assert done.returncode == 1, done.stderr
    for words in ("1 ready, 1 failed", "| why", "codework merge codework/bl-", "codework backlog retry"):
        assert words in done.stdout
    ready = json.loads(daemon.cli("backlog", "show", "--json").stdout)["tasks"][0]["branch"]
    assert ready in [each["branch"] for each in json.loads(daemon.cli("status", "--json").stdout)["ready"]]
    assert daemon.cli("merge", ready, cwd=repository).returncode == 0
    assert ready not in daemon.cli("status").stdout


def test_a_plan_starts_only_once_it_is_accepted(daemon, repository):
    plan = json.dumps([{"name": "a", "prompt": committing("a")}])
    agent = (
        f"""p=$(cat); if grep -q 'The goal' <<<"$p"; then echo '<tasks>{plan}</tasks>'; else eval "$p"; fi"""
    )
    options = ["-d", "local", "--command", agent]
    shown = daemon.cli("backlog", "run", "--plan", "Have a", *options, cwd=repository)
    assert (shown.stdout.strip(), files_on(repository)) == (f"- {committing('a')}\n  name: a", set()), (
        shown.stderr
    )
    assert daemon.cli("backlog", "run", "--plan", "Have a", "--yes", *options, cwd=repository).returncode == 0
    assert (files_on(repository), branches(repository)) == ({"a"}, set())


def test_a_push_leaves_main_alone(daemon, repository, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote")
    git(repository, "remote", "add", "origin", str(tmp_path / "remote"))
    options = ["-d", "local", "--command", "touch a", "--push", "--json"]
    [task] = json.loads(daemon.cli("backlog", "run", *options, input="- A", cwd=repository).stdout)["tasks"]
    assert (task["status"], task["commit"]) == (
        "ready",
        git(tmp_path / "remote", "rev-parse", task["branch"]),
    )
    assert files_on(repository) == set()
