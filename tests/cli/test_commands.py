import contextlib
import json
import os
import re
import signal
import subprocess

import pytest
from typer.testing import CliRunner

from codework_server.cli.main import SECTIONS, app
from tests.daemons import CODEWORK


@pytest.fixture
def cli(daemon):
    """`daemon.cli` in this process, which is many times quicker, for what needs no real streams."""

    def invoke(*arguments, input=None, cwd=daemon.folder):
        env = {**dict.fromkeys(os.environ), **daemon.env}
        with contextlib.chdir(cwd):
            done = CliRunner().invoke(app, arguments, input, env, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    return invoke


@pytest.fixture
def box(cli):
    sandbox_id = cli("sandbox", "create", "--label", "by=cli", "-e", "A=a b").stdout.strip()
    yield sandbox_id
    cli("sandbox", "close", sandbox_id)


def test_exec_needs_no_daemon_and_no_set_up(new_daemon):
    daemon = new_daemon()
    del daemon.env["CODEWORK_HOME"]
    done = daemon.cli("exec", "echo hi | wc -c")
    assert (done.returncode, done.stdout, done.stderr) == (0, "3\n", "")


@pytest.mark.slow
def test_exec_passes_status_streams_bytes_and_arguments(daemon, box):
    done = daemon.cli("exec", "-s", box, 'cat; echo "$A" >&2; exit 9', input=b"\0\xff", text=False)
    assert (done.returncode, done.stdout, done.stderr) == (9, b"\0\xff", b"a b\n")
    assert daemon.cli("exec", "--", "printf", "[%s]", "a b", "$HOME").stdout == "[a b][$HOME]"
    assert daemon.cli("exec", "uname", "-a", "--sandbox-id", box).stdout.startswith("Linux ")
    timed_out = daemon.cli("exec", "--timeout", "0.1", "sleep 100 2>/dev/null")
    assert timed_out.returncode == 124 and "timeoutMs" in timed_out.stderr
    assert json.loads(daemon.cli("exec", "--json", "echo é; false").stdout)["stdout"] == "é\n"


def test_exec_in_a_named_session(cli, box):
    cli("exec", "-s", box, "--session", "cli", "x=5")
    assert cli("exec", "--session", "cli", "echo $x").stdout == "5\n"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP, signal.SIGPIPE])
def test_an_exec_that_is_stopped_leaves_no_sandbox(new_daemon, how):
    daemon = new_daemon().start()
    pipe = subprocess.PIPE
    script = "while echo y; do sleep 0.01; done"
    process = subprocess.Popen([CODEWORK, "exec", "-n", script], env=daemon.env, stdout=pipe, stderr=pipe)
    process.stdout.readline()
    process.stdout.close() if how == signal.SIGPIPE else process.send_signal(how)
    assert (process.wait(60), process.stderr.read()) == (141 if how == signal.SIGPIPE else 130, b"")
    assert json.loads(daemon.cli("sandbox", "ls", "--json").stdout) == {"sandboxes": []}


@pytest.mark.parametrize(
    ("redirection", "said"), [(">&-", ""), (">/dev/full", "codework: No space left on device\n")]
)
def test_a_stdout_that_cannot_be_written(daemon, redirection, said):
    script = f"codework exec -n 'echo hi' {redirection}"
    done = subprocess.run(["sh", "-c", script], env=daemon.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (int(bool(said)), said)


def test_ls_and_info(cli, box):
    heading, row = cli("sandbox", "ls", "-l", "by=cli").stdout.splitlines()
    assert heading.split()[:3] == ["ID", "DRIVER", "STATE"] and row.split()[:3] == [box, "memory", "running"]
    assert "by=cli" in cli("sandbox", "info", box).stdout
    assert json.loads(cli("sandbox", "info", box, "--json").stdout)["labels"] == {"by": "cli"}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("sandbox info nope", "no sandbox 'nope'. `codework sandbox ls`"),
        ("exec grep -n x file", "Put `--` before"),
        ("exec cat file -n", "Put `--` before"),
        ("exec --jsn true", "No such option: --jsn"),
        ("sandbx", "Did you mean 'sandbox'"),
        ("sandbox create --label x", "KEY=VALUE"),
        ("exec -d vax true", "no driver"),
        ("rpc no.method", "Method not found"),
        ("rpc sandbox.get {", "not JSON"),
        ("cp a b", "SANDBOX_ID:PATH"),
        ("exec --server ./nothing true", "Cannot reach"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(cli, arguments, named):
    done = cli(*arguments.split())
    assert done.returncode in (1, 2) and named in done.stderr


def test_create_without_a_daemon_says_what_to_do(new_daemon):
    done = new_daemon().cli("sandbox", "create")
    assert done.returncode == 1 and "codework serve" in done.stderr


def test_rpc(cli, box):
    done = cli("rpc", "sandbox.exec", f"sandboxId={box}", "command=echo 1", "timeoutMs:=9000")
    assert json.loads(done.stdout)["stdout"] == "1\n"
    assert (
        json.loads(cli("rpc", "sandbox.get", "-", input=json.dumps({"sandboxId": box})).stdout)["driver"]
        == "memory"
    )


def test_cp_follows_the_rules_of_cp(cli, box, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "f").write_text("x")
    for source, target in [
        ("src", "/new"),
        ("src", "/new"),
        ("src/.", "/"),
        ("src/f", "/g"),
        ("src/f", "/d/"),
    ]:
        assert cli("cp", source, f"{box}:{target}", cwd=tmp_path).returncode == 0
    assert cli("exec", "-s", box, "find . -type f").stdout.split() == [
        "./d/f",
        "./f",
        "./g",
        "./new/f",
        "./new/src/f",
    ]
    for source, target in [("/new/src", "."), ("g", "h"), ("g", "src"), ("/d", "e")]:
        assert cli("cp", f"{box}:{source}", target, cwd=tmp_path).returncode == 0
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")) == [
        "e",
        "e/f",
        "h",
        "src",
        "src/f",
        "src/g",
    ]
    assert "No such file" in cli("cp", "absent", f"{box}:/", cwd=tmp_path).stderr


def test_copy_in_edit_review_and_apply_in_a_subfolder_of_a_repository(cli, daemon, box, tmp_path):
    folder = tmp_path / "sub"
    folder.mkdir()
    (folder / "f").write_text("old\n")
    subprocess.run(["git", "init", "-q", tmp_path], env=daemon.env, check=True)
    cli("cp", ".", f"{box}:/", cwd=folder)
    assert cli("snapshot", "create", box, "before").stdout == "before\n"
    cli("exec", "-s", box, r"echo new > f; printf '\0' > blob")
    assert "-old\n+new\n" in cli("diff", box).stdout
    assert cli("apply", box, cwd=folder).stdout.split() == ["added", "blob", "modified", "f"]
    assert ((folder / "f").read_text(), (folder / "blob").read_bytes()) == ("new\n", b"\0")
    again = cli("apply", box, cwd=folder)
    assert again.returncode == 1 and "nothing was changed" in again.stderr

    fork = cli("fork", box, "--driver", "sqldb").stdout.strip()
    assert "to go back" in cli("restore", box, "before").stderr
    assert [cli("exec", "-s", each, "cat f").stdout for each in (box, fork)] == ["old\n", "new\n"]
    cli("sandbox", "close", fork)
    cli("snapshot", "rm", box, "before")
    assert [
        each["automatic"] for each in json.loads(cli("snapshot", "ls", box, "--json").stdout)["snapshots"]
    ] == [True]


def test_doctor(new_daemon):
    daemon = new_daemon(config="[policy]\ndrivers = ['memory']")
    checks = {
        each["check"]: each["status"] for each in json.loads(daemon.cli("doctor", "--json").stdout)["checks"]
    }
    assert (checks["shell"], checks["driver memory"], checks["driver docker"]) == ("ok", "ok", "note")
    broken = new_daemon(config="x = ").cli("doctor")
    assert broken.returncode == 1 and "config.toml" in broken.stdout


@pytest.mark.slow
def test_completion(daemon, box):
    def offered(line):
        env = {"_CODEWORK_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return daemon.cli(env=env).stdout.split()

    assert offered("codework sandbox c") == ["create", "close"]
    assert offered(f"codework exec -s {box[:-1]}") == [box]


@pytest.mark.parametrize("name", [name for commands in SECTIONS.values() for name, _, _ in commands])
def test_help_describes_every_option_in_plain_words(name):
    helps = [CliRunner().invoke(app, [name, "--help"])]
    for subcommand in re.findall(r"^  (\w+) ", helps[0].output.partition("Commands:")[2], re.MULTILINE):
        helps.append(CliRunner().invoke(app, [name, subcommand, "--help"]))
    for shown in helps:
        assert shown.exit_code == 0 and not re.search(r"None|<str>|\[\[|\.{4}", shown.output), shown.output
