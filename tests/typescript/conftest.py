"""The TypeScript client as a user gets it: packed, and installed into a project outside the checkout."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.rigs.node import install
from tests.test_docs import BLOCK

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "client/typescript"
MANUAL = [found for found in BLOCK.finditer((ROOT / "docs/typescript.md").read_text()) if found[2] == "ts"]


class Project:
    """Has `programs/`, `docs/examples` and each block of the manual, compiled as strictly as the client."""

    def __init__(self, folder):
        wanted = json.loads((SOURCE / "package.json").read_text())["devDependencies"]
        tools = install(*(f"{name}@{version}" for name, version in wanted.items())) / "node_modules"
        self._env = {"PATH": f"{tools}/.bin:{os.environ['PATH']}", "HOME": str(folder)}
        self.package, self.folder = folder / "package", folder / "project"
        shutil.copytree(SOURCE, self.package, ignore=shutil.ignore_patterns("node_modules", "dist"))
        (self.package / "node_modules").symlink_to(tools)
        self.tool("npm", "pack", "--offline", cwd=self.package)

        shutil.copytree(Path(__file__).with_name("programs"), self.folder)
        shutil.copytree(ROOT / "docs/examples", self.folder, dirs_exist_ok=True)
        for number, block in enumerate(MANUAL):
            (self.folder / f"manual-{number}.ts").write_text(block[3])
        options = json.loads((SOURCE / "tsconfig.json").read_text())["compilerOptions"]
        options |= {"rootDir": ".", "outDir": None, "typeRoots": [f"{tools}/@types"], "declaration": False}
        (self.folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
        (self.folder / "package.json").write_text('{"type": "module"}')
        self.tool("npm", "install", "--offline", "--no-audit", *self.package.glob("*.tgz"))
        self.tool("tsc")

    def tool(self, *command, cwd=None):
        done = subprocess.run(command, cwd=cwd or self.folder, env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def command(self, program, *arguments):
        return [shutil.which("node"), str(self.folder / f"{program}.js"), *map(str, arguments)]

    def run(self, program, *arguments, daemon, cwd=None, **env):
        """Returns stdout."""
        done = subprocess.run(
            self.command(program, *arguments),
            env=daemon.env | env,
            cwd=cwd or daemon.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="session")
def npm_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("typescript"))
