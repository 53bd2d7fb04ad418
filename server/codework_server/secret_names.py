"""Which values of an environment are secrets."""

import re
from collections.abc import Iterator, Mapping

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|_PASS|_PAT)(_|$)", re.IGNORECASE)
_ONLY_NAMES_ONE = re.compile(r"_(DIR|FILE|NAME|PATH)$|^GIT_CONFIG_KEY_", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
SHORTEST = 8
"""A shorter value is no real secret, and would be found in ordinary text."""


def secrets_in(environment: Mapping[str, str]) -> Iterator[str]:
    for name, value in environment.items():
        if _SECRET_NAME.search(name) and not _ONLY_NAMES_ONE.search(name):
            yield value.strip()
        yield from _PASSWORD_IN_URL.findall(value)
