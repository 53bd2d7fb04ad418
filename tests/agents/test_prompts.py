"""Prompt files, with their commands in a real shell and in the virtual one."""

import pytest

from codework_client import errors

from .model import Reply

HOSTILE = "a  * $(touch ran) `touch ran` '; touch ran; ' \"; touch ran; \" \\ !`touch ran` {{V}}\n; touch ran"


@pytest.fixture(params=["memory", "local"])
async def sandbox(request, client, tmp_path):
    (tmp_path / "work").mkdir()
    cwd = tmp_path / "work" if request.param == "local" else None
    async with await client.create_sandbox(sandbox=request.param, cwd=cwd) as made:
        yield made


@pytest.fixture
def render(model, tmp_path):
    async def render(sandbox, template, **arguments):
        (tmp_path / "prompt.md").write_bytes(template if isinstance(template, bytes) else template.encode())
        model.script(Reply("Done."))
        await sandbox.run(prompt_file=tmp_path / "prompt.md", prompt_args=arguments, check=True)
        return model.requests[0].messages[0]["content"][0]["text"]

    return render


@pytest.mark.slow
async def test_an_argument_stays_text_inside_any_quoting(render, sandbox):
    forms = {
        "{{V}}": HOSTILE,
        "x{{V}}y": f"x{HOSTILE}y",
        '"it\'s {{V}}"': f"it's {HOSTILE}",
        "'\"{{V}}\\'": f'"{HOSTILE}\\',
        "$'\\'{{V}}\\x21'": f"'{HOSTILE}!",
        '"$(printf %s {{V}} "{{V}}" \'{{V}}\')."': f"{HOSTILE * 3}.",
        "\\{{V}}": f"\\{HOSTILE}",
    }
    template = "|".join(f"!`printf %s {form}`" for form in forms)
    assert await render(sandbox, template, V=HOSTILE) == "|".join(forms.values())
    assert (await sandbox.exec("test -e ran")).exit_code == 1


EXECUTING = r"""
{{V}}
ls; '{{V}}' x
A=1 env "{{V}}"
echo $({{V}})
>out {{V}}
case a in a) {{V}};; esac
timeout 5 {{V}}
sudo -u me nice -n 5 {{V}}
x={{V}}; $x
f() { "$1"; }; f {{V}}
echo {{V}} | while read -r line; do $line; done
find . -exec {{V}} \;
eval echo {{V}}
bash -c 'echo {{V}}'
/bin/bash --norc -o pipefail -c {{V}}
echo a | xargs -n 1 sh -c "echo {{V}}"
echo {{V}} | sh
python3 - <<< {{V}}
awk '/{{V}}/' file
sed -e p -e {{V}}
echo $(({{V}} + 1))
x={{V}}; echo $((x))
[[ {{V}} -eq 1 ]]
test -v {{V}}
echo ${x[{{V}}]}
echo ${x:{{V}}}
x={{V}}; echo ${x@P}
x={{V}}; echo ${!x}
""".strip().splitlines()


@pytest.mark.parametrize("command", EXECUTING)
async def test_a_command_that_would_execute_an_argument_is_refused(render, memory, command):
    with pytest.raises(errors.InvalidParams, match="could execute"):
        await render(memory, f"!`{command}`", V="x[$(touch ran)]")


@pytest.mark.parametrize(
    "command",
    [
        """sh -c 'printf %s "$1"' sh {{V}}""",
        "env X={{V}} printenv X",
        "timeout 60 printf %s {{V}}",
        'x={{V}}; test $((1 + 1)) = 2 && printf %s "$x"',
        "printf %s {{V}} | sed -n p | awk '{ print }'",
    ],
)
@pytest.mark.slow
async def test_an_argument_can_be_data_for_a_program_that_runs_code(render, sandbox, command):
    assert await render(sandbox, f"!`{command}`", V=HOSTILE) == HOSTILE


async def test_numbers_can_be_used_in_arithmetic_and_output_is_not_expanded(render, memory):
    await memory.write("/notes", "{{N}} !`touch ran`\n\n")
    assert await render(memory, "!`echo $(( 1 + {{N}} ))` !`cat /notes`.", N=41) == "42 {{N}} !`touch ran`."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_files_from_windows(render, memory, encoding):
    assert (
        await render(memory, "é {{A}}\r\n{{ not a key }}".encode(encoding), A=True)
        == "é true\n{{ not a key }}"
    )


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{A}} {{B}}", r"uses \{\{A\}\}, \{\{B\}\}"),
        ("{{SOURCE_BRANCH}}", "no branch"),
        (b"caf\xe9", "not UTF-8"),
        ("\ufeff\r\n", "is empty"),
    ],
)
async def test_a_file_that_cannot_be_used(render, memory, template, message):
    with pytest.raises(errors.InvalidParams, match=message):
        await render(memory, template)


async def test_inline_code_that_ends_in_a_bang_is_not_a_command(render, memory):
    prose = "Use `println!` or `save!`, not ``a!`` or `!`.\n```\n"
    assert await render(memory, f"{prose}!`echo a`\n``` `b`:!`echo c` it`s !`echo d`") == (
        f"{prose}a\n``` `b`:c it`s d"
    )


async def test_a_command_may_span_lines(render, sandbox):
    assert await render(sandbox, "!`echo a\nprintf %s \\\n {{V}}`", V=HOSTILE) == f"a\n{HOSTILE}"
    with pytest.raises(errors.InvalidParams, match="could execute"):
        await render(sandbox, "!`echo a\n{{V}}`", V="ls")
    with pytest.raises(errors.InvalidParams, match="here-document"):
        await render(sandbox, "!`cat <<E\n{{V}}\nE`", V="ls")


async def test_an_argument_whose_name_cannot_be_a_key_is_refused(render, memory):
    with pytest.raises(errors.InvalidParams, match="'issue-id' cannot be a key"):
        await render(memory, "Fix {{issue-id}}.", **{"issue-id": 42})
