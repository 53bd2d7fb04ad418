"""Tasks whose prompts are scripts, and an agent that runs them."""

from codework_client import command
from tests.agents.steps import committing, eventually
from tests.rigs.repositories import git

AGENT = command('prompt=$(cat); eval "$(head -1 <<<"$prompt")"')
"""Runs the first line of its prompt. All of it, with any feedback, is in `$prompt`."""


def task(name, script=None, after=()):
    return {"name": name, "prompt": script or committing(name), "after": list(after)}


def on_feedback(words, fix, first):
    return f"if grep -v ^if <<<\"$prompt\" | grep -q '{words}'; then {fix}; else {first}; fi"


def writing(path, text):
    return f"echo {text} >{path} && git add {path} && git commit -qm {text}"


def until_exists(path):
    return f"until [ -e '{path}' ]; do sleep 0.05; done"


def start_backlog(client, repository, *tasks, sandbox="local", agent=AGENT, **options):
    return client.start_backlog(tasks, sandbox=sandbox, cwd=repository, agent=agent, **options)


def outcomes(info):
    return {each.name: (each.status, each.error.kind) if each.error else each.status for each in info.tasks}


def files_on(repository, branch="main"):
    return set(git(repository, "ls-tree", "-r", "--name-only", branch).split("\n")) - {
        "README.md",
        ".gitignore",
    }


def branches(repository):
    return set(git(repository, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()) - {"main"}


async def until_task(backlog, name, check):
    async def holds():
        return check(next(each for each in (await backlog.refresh()).tasks if each.name == name))

    await eventually(holds)
