"""Scripts as agents write them, and the project that they run on.

The shell is tuned on everyday.txt. unseen.txt is for the published figure: once one of its scripts has been
profiled, it says nothing of unseen work. Move it to everyday.txt, and write another.
"""

import json
import random
import re
from pathlib import Path

_PROSE = (
    "the a of to and in is for with that request server client cache token queue worker timeout retry "
    "config build deploy index query record stream buffer error value Result Option schema migration"
)
WORDS = _PROSE.split()
FOLDERS = ["core", "api", "db", "cli", "auth", "jobs", "web", "mail"]
CITIES = ["Lisbon", "Oslo", "Nairobi", "Lima", "Osaka", "Quebec", "Perth", "Tunis", "Riga", "Pune"]
STATUSES = [200] * 12 + [201, 204, 301, 304, 400, 401, 403, 404, 500, 502, 503]
LEVELS = ["DEBUG", "INFO", "INFO", "INFO", "WARN", "ERROR"]


def scripts(name):
    _, *parts = re.split(r"^## (.+)\n", Path(__file__).with_name(name).read_text(), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def files():
    pick = random.Random(2)
    return {**_tables(pick), **_logs(pick), **_sources(pick), **_settings(pick)}


def _sentence(pick, length):
    return " ".join(pick.choices(WORDS, k=length))


def _tables(pick):
    sales = (
        f"{n},2026-{pick.randint(1, 12):02}-{pick.randint(1, 28):02},{pick.choice(CITIES).lower()},"
        f"item{pick.randrange(300)},{pick.randint(1, 20)},{pick.randrange(100, 50000) / 100:.2f}\n"
        for n in range(1, 100_001)
    )
    people = (
        f"{n},Person {n},p.{n}@example.{pick.choice(['com', 'org', 'net'])},{pick.choice(CITIES)},"
        f"{pick.randint(18, 90)}\n"
        for n in range(1, 5001)
    )
    users = [
        {
            "id": n,
            "name": f"user{n}",
            "team": pick.choice(FOLDERS),
            "score": pick.randrange(100),
            "tags": pick.sample(WORDS, 3),
        }
        for n in range(5000)
    ]
    return {
        "sales.csv": "id,day,region,product,quantity,price\n" + "".join(sales),
        "people.csv": "id,name,email,city,age\n" + "".join(people),
        "latencies.txt": "".join(f"{int(pick.expovariate(1 / 3000))}\n" for _ in range(100_000)),
        "users.json": json.dumps(users, indent=2),
    }


def _logs(pick):
    def clock(n):
        return f"{n // 1250:02}:{n // 21 % 60:02}:{n % 60:02}"

    access = (
        f"10.0.{pick.randrange(12)}.{pick.randrange(250)} - - [05/Mar/2026:{clock(n)} +0000] "
        f'"GET /{pick.choice(FOLDERS)}/{pick.choice(WORDS)} HTTP/1.1" {pick.choice(STATUSES)} '
        f"{pick.randrange(50000)}\n"
        for n in range(30_000)
    )
    app = (
        f"2026-03-05T{clock(n)}Z {pick.choice(LEVELS)} request={pick.randrange(200_000) * 7919:08x} "
        f"user=u{pick.randrange(900)} {_sentence(pick, 5)} in {pick.randrange(900)}ms\n"
        for n in range(30_000)
    )
    events = (
        {"level": pick.choice(LEVELS).lower(), "service": pick.choice(FOLDERS), "ms": pick.randrange(900)}
        for _ in range(10_000)
    )
    return {
        "access.log": "".join(access),
        "app.log": "".join(app),
        "events.jsonl": "".join(json.dumps(event) + "\n" for event in events),
    }


def _sources(pick):
    def function(n):
        note = pick.choices(["", "    # TODO: simplify\n", "    # FIXME: leaks\n"], [30, 3, 1])[0]
        call = pick.choices(["load_config", "open_session", "parse_row"], [1, 8, 8])[0]
        return f'\n\ndef step_{n}(value):\n    """{_sentence(pick, 7)}."""\n{note}    return {call}(value)\n'

    made = {}
    for n in range(400):
        folder = FOLDERS[n % len(FOLDERS)]
        imports = "".join(f"import {name}\n" for name in pick.sample(WORDS[10:], 4))
        made[f"src/{folder}/module_{n}.py"] = imports + "".join(map(function, range(pick.randint(3, 25))))
        if n % 3:
            made[f"tests/{folder}/test_module_{n}.py"] = f"def test_{n}():\n    assert step_0(1)\n"
    for n in range(100):
        body = "".join(f"{_sentence(pick, 14)}.\n" for _ in range(pick.randint(20, 80)))
        made[f"docs/page_{n}.md"] = f"# {_sentence(pick, 3)}\n\n{body}"
    return made


def _settings(pick):
    settings = (
        f"{pick.choice(WORDS).upper()}_{n}={pick.randrange(9999)}\n" if n % 10 else f"# part {n}\n"
        for n in range(250)
    )
    packages = {
        f"packages/pkg{n}/package.json": json.dumps(
            {
                "name": f"@shop/pkg{n}",
                "version": f"{pick.randrange(5)}.{pick.randrange(20)}.{pick.randrange(10)}",
                "dependencies": {name: f"^{pick.randrange(9)}.0.0" for name in pick.sample(WORDS[10:], 6)},
            },
            indent=2,
        )
        + "\n"
        for n in range(80)
    }
    template = "server {\n  listen {{PORT}};\n  server_name {{NAME}}.test;\n  root /srv/{{NAME}};\n}\n"
    return {"settings.env": "".join(settings), "template.conf": template, **packages}
