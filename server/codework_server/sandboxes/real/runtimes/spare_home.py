"""Carries the HOME that is mounted into a container or a jail to its fork."""

from __future__ import annotations

from ...archives import spool
from ..layout import SPARE_HOME
from ..shell.shells import Shells


async def copy_spare_home(source: Shells, target: Shells) -> None:
    unpack = f"mkdir -p {SPARE_HOME} && tar -C {SPARE_HOME} --skip-old-files --no-same-owner -xpf -"
    with spool() as archive:
        await source.call(f"tar -C {SPARE_HOME} --one-file-system -cf - .", sink=archive)
        await target.call(unpack, archive)
