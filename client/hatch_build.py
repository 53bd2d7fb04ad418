"""Adds what the client shares with the daemon, and so lies outside this folder, to a wheel or an sdist."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AddShared(BuildHookInterface):
    def initialize(self, version, build_data):
        here = Path(self.root)
        in_sdist = (here / "PKG-INFO").exists()
        protocol = (here if in_sdist else here.parent / "protocol") / "codework_protocol"
        licence = (here if in_sdist else here.parent) / "LICENSE"
        build_data["force_include"][str(protocol)] = protocol.name
        if self.target_name == "sdist":
            build_data["force_include"][str(licence)] = licence.name
        else:
            build_data["extra_metadata"][str(licence)] = licence.name
