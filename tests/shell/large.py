"""Compares the commands of `large.txt` with the real tools, on generated files of any size.

`python -m tests.shell.large SIZE[,SIZE...] [KIND,...] [PATTERN]` prints each command whose stdout or status
differs. `SEED=anything` makes other files.
"""

import asyncio
import json
import os
import random
import re
import sys
import tempfile
from itertools import takewhile
from operator import eq
from pathlib import Path

from . import real, virtual

KINDS = ("ascii", "unicode", "invalid", "crlf", "unfinished", "gaps", "long")
_WORDS = ["old", "older", "old_name", "new", "foo", "bar", "Baz", "ERROR", "WARN", "INFO", "TODO", "user"]
_WORDS += ["id", "x", "a.b", "src/app.py", "v1.10.2", "the"]
_FOREIGN = ["café", "Größe", "naïve", "ÉCOLE", "привет", "日本語", "🙂", "oldé", "→"]
_INVALID = ["caf\udce9", "\udcff\udcfe", "\udce2\udc82"]

# The real tools damage the text here: see the known differences in docs/tools.md.
_NOT_COPIED = {"unicode": r"s/x\*/", "invalid": r"s/x\*/|substr\(\$0, 3|toupper|%5\.3s|^jq -R|read -r a b"}


def commands():
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split("\n")
    return [line for line in lines if line and not line.startswith("#")]


def _text_line(dice, words):
    def some(most):
        return " ".join(dice.choices(words, k=dice.randint(1, most)))

    word, number = dice.choice(words), dice.randint(0, 999)
    match dice.randrange(7):
        case 0:
            return f"2024-03-{number % 28 + 1:02} 10:{number % 60:02}:07 {word} [{some(1)}] took {number}ms"
        case 1:
            return f'10.0.{number % 7}.{number % 250} "GET /{word}?id={number}" {number % 4 + 2}00 {number}'
        case 2:
            return f"    def {word}(self, {some(1)}={number / 8}):  # {some(3)}"
        case 3:
            return f"\t{word} = '{some(2)}'" + " " * (number % 3)
        case 4:
            return f"{word},{number},{some(2)},-{number / 10}"
        case 5:
            return word
    return some(14)


def make_files(kind, size, seed=0):
    """`f` is mixed text and `g` an edit of it. The others hold one table, as CSV, JSON and JSON Lines."""
    dice = random.Random(f"{kind} {size} {seed}")
    valid = _WORDS + _FOREIGN * (kind in ("unicode", "invalid"))
    words = valid + _INVALID * (kind == "invalid")
    lines, rows, length = [], [], 0
    while length < size:
        line = _text_line(dice, words)
        if kind == "gaps" and dice.random() < 0.4:
            line = dice.choice(["", "", "", " ", "\t"])
        elif kind == "long" and len(lines) % 200 == 3:
            line = " ".join(dice.choices(words, k=min(size // 12, 60_000)))
        lines.append(line)
        length += len(line) + 1
    for number in range(size // 80):
        name, team = dice.choice(valid), dice.choice(valid[-5:])
        rows.append({"id": number, "name": name, "team": team, "score": dice.randint(-500, 5000) / 4})
    edited = [
        line if dice.random() < 0.98 else _text_line(dice, words) for line in lines if dice.random() < 0.99
    ]
    files = {
        "f": lines,
        "g": edited,
        "t.csv": ["id,name,team,score", *(",".join(map(str, row.values())) for row in rows)],
        "r.jsonl": [json.dumps(row, ensure_ascii=False) for row in rows],
        "d.json": json.dumps({"rows": rows}, ensure_ascii=False, indent=None if kind == "long" else 1).split(
            "\n"
        ),
    }
    end = "\r\n" if kind == "crlf" else "\n"
    return {
        name: (end.join(content) + end * (kind != "unfinished")).encode("utf-8", "surrogateescape")
        for name, content in files.items()
    }


async def virtual_answers(files, scripts):
    shell, answers = virtual.new_shell(output_bytes=1 << 27), {}
    for name, data in files.items():
        await shell.call(lambda fs, name=name, data=data: fs.write_bytes(f"/w/{name}", data))
    image = shell.tree.snapshot()
    for script in scripts:
        result = await shell.run(script, cwd="/w", timeout=120)
        await shell.stop()
        shell.tree.restore(image)
        answers[script] = result.stdout, result.exit_code, result.notices
    return answers


def real_answers(files, scripts):
    """One jail runs them all. A script writes only to `/tmp`, which is emptied after it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for name, data in files.items():
            (folder / name).write_bytes(data)
        (folder / ".scripts").write_text("\n".join(scripts) + "\n", encoding="utf-8")
        loop = """n=0; while IFS= read -r script; do
            bash -c "$script" 2>/dev/null </dev/null | cat > .$n; echo "${PIPESTATUS[0]}"; ((n++))
            [[ $script != */tmp* ]] || rm -rf /tmp/*
        done < .scripts"""
        statuses = real.run(loop, timeout=900, folder=folder).stdout.split()
        return {
            script: ((folder / f".{n}").read_bytes(), int(statuses[n])) for n, script in enumerate(scripts)
        }


async def differences(kind, size, scripts, seed=0):
    files, found = make_files(kind, size, seed), []
    scripts = [script for script in scripts if not re.search(_NOT_COPIED.get(kind, "^$"), script)]
    got = await virtual_answers(files, scripts)
    for script, (wanted, wanted_status) in real_answers(files, scripts).items():
        output, status, notices = got[script]
        if (output, status) != (wanted, wanted_status):
            same = sum(1 for _ in takewhile(bool, map(eq, output, wanted)))
            start = max(0, same - 40)
            found.append(
                f"[{kind} {size}] {script}\n"
                f"  real    {wanted_status} {len(wanted)} {wanted[start : start + 100]}\n"
                f"  virtual {status} {len(output)} {output[start : start + 100]} {notices or ''}"
            )
    return found


async def _main(sizes, kinds="", pattern=""):
    scripts, count = [script for script in commands() if re.search(pattern, script)], 0
    for size in map(int, sizes.split(",")):
        for kind in kinds.split(",") if kinds else KINDS:
            found = await differences(kind, size, scripts, os.environ.get("SEED", 0))
            print(
                *found, f"{kind}, {size} bytes: {len(found)} of {len(scripts)} differ", sep="\n", flush=True
            )
            count += len(found)
    return bool(count)


if __name__ == "__main__":
    sys.exit(asyncio.run(_main(*sys.argv[1:])))
