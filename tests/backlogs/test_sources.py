import json

import pytest

from codework_protocol.errors import InvalidParams
from codework_server.cli.backlog.sources import as_markdown, read_tasks

LIST = """\
# Tasks

Prose is not a task.

- [ ] Add `x`: keep {{this}} and !`that`.
  - a detail

  ```yaml
  - name: not a setting
  ```
  name: x
- [x] Done already
  name: old
* Use é
  - after: x, old

```
- not a task
```
<!-- - nor this -->
1. Use é
2) [link](there)
"""
READ = [
    ("x", "Add `x`: keep {{this}} and !`that`.\n- a detail\n\n```yaml\n- name: not a setting\n```", []),
    ("use-é", "Use é", ["x"]),
    ("use-é-2", "Use é", []),
    ("link-there", "[link](there)", []),
]


def read(path, content=None, taken=()):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(each.name, each.prompt, each.after) for each in read_tasks(str(path), taken)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_markdown_list_however_it_is_saved(tmp_path, encoding, line_end):
    assert read(tmp_path / "tasks.md", LIST.replace("\n", line_end).encode(encoding)) == READ


def test_no_break_spaces_and_blank_lines_lose_no_task_and_no_setting(tmp_path):
    text = "-\xa0[ ]\xa0A\xa0b\n\n\xa0\xa0after:\xa0c\n\n  name: a\n- C"
    assert read(tmp_path / "tasks.md", text) == [("a", "A\xa0b", ["c"]), ("c", "C", [])]


def test_a_printed_list_reads_back_and_made_up_names_avoid_those_taken(tmp_path):
    read(tmp_path / "a", LIST)
    assert read(tmp_path / "b", as_markdown(read_tasks(str(tmp_path / "a")))) == READ
    assert read(tmp_path / "c", "- Go", taken=["go", "go-2"]) == [("go-3", "Go", [])]


def test_a_folder(tmp_path):
    files = {"10.md": "---\nafter: [2]\n---\nTen\n", "2.txt": "---\nTwo\n---\n", ".draft.md": "", "a.png": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert read(tmp_path) == [("2", "---\nTwo\n---\n", []), ("10", "Ten\n", ["2"])]


def test_issues_of_gh_and_glab_and_plain_tasks(tmp_path):
    entries = [
        {"number": 12, "title": "Title", "body": "Body", "labels": []},
        {"iid": 3, "id": 99, "title": "Title", "description": None},
        {"name": "n", "prompt": "Prompt", "after": [12]},
    ]
    assert read(tmp_path / "issues", json.dumps(entries)) == [
        ("issue-12", "Title\n\nBody", []),
        ("issue-3", "Title", []),
        ("n", "Prompt", ["issue-12"]),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "No open tasks"),
        ("[]", "No open tasks"),
        ("- [x] Done", "No open tasks"),
        ('[{"number": 1', "not a JSON list"),
        ('[{"number": 1}]', "'issue-1' has no prompt"),
        ('[{"name": "a\\nb", "prompt": "x"}]', "not one line"),
        (b"- caf\xe9", "not UTF-8"),
        ("- a\0", "NUL"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, content, message):
    with pytest.raises(InvalidParams, match=message):
        read(tmp_path / "tasks", content)
