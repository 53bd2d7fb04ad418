"""Tells from a repository's top folder how it is installed and tested."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

LIBRARY = "docker.io/library"
NODE_IMAGE = f"{LIBRARY}/node:22-bookworm"


@dataclass(frozen=True, slots=True)
class Ecosystem:
    name: str
    image: str
    preset: str
    """Of the egress list."""
    setup: str
    check: str | None
    files: tuple[str, ...]
    """Those that decide what `setup` installs."""
    tools: str | None = None
    """A command that adds to `image` what `setup` needs."""


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def has(self, *patterns: str) -> tuple[str, ...]:
        """Those that match something."""
        return tuple(pattern for pattern in patterns if any(self._root.glob(pattern)))

    def says(self, name: str, pattern: str) -> bool:
        path = self._root / name
        return path.is_file() and bool(
            re.search(pattern, path.read_text("utf-8-sig", "replace"), re.MULTILINE)
        )


def _node(folder: Folder) -> Ecosystem | None:
    if not folder.has("package.json"):
        return None
    if locks := folder.has("pnpm-lock.yaml"):
        name, setup, tools = "pnpm", "pnpm install --frozen-lockfile", "npm install -g pnpm"
    elif locks := folder.has("bun.lock", "bun.lockb"):
        name, setup, tools = "bun", "bun install --frozen-lockfile", "npm install -g bun"
    elif (locks := folder.has("yarn.lock")) and folder.has(".yarnrc.yml"):
        name, setup, tools = "yarn", "yarn install --immutable", "corepack enable"
    elif locks:
        name, setup, tools = "yarn", "yarn install --frozen-lockfile", None
    elif locks := folder.has("package-lock.json", "npm-shrinkwrap.json"):
        name, setup, tools = "npm", "npm ci", None
    else:
        name, setup, tools = "npm", "npm install --no-package-lock", None
    tested = folder.says("package.json", r'"test"\s*:\s*"(?!echo \\"Error: no test)')
    check = ("bun run test" if name == "bun" else f"{name} test") if tested else None
    return Ecosystem(f"Node ({name})", NODE_IMAGE, "npm", setup, check, ("package.json", *locks), tools)


def _python(folder: Folder) -> Ecosystem | None:
    requirements = folder.has("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
    manifests = folder.has("pyproject.toml", "setup.py", "setup.cfg", "Pipfile") + requirements
    if not manifests:
        return None
    tools: str | None = None
    if locks := folder.has("uv.lock"):
        name, setup, python, tools = "uv", "uv sync --frozen --all-extras", "uv run python", "pip install uv"
    elif locks := folder.has("poetry.lock"):
        name, setup, python, tools = "Poetry", "poetry install", "poetry run python", "pip install poetry"
    elif locks := folder.has("Pipfile.lock"):
        name, setup, python, tools = "Pipenv", "pipenv sync --dev", "pipenv run python", "pip install pipenv"
    else:
        wanted = [f"-r {each}" for each in requirements]
        if folder.has("setup.py") or folder.says("pyproject.toml", r"^\[(project|build-system)\]"):
            extras = [each for each in ("dev", "test") if folder.says("pyproject.toml", rf"^{each}\s*=\s*\[")]
            wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
        name, python = "pip", ".venv/bin/python"
        # Before 3.13, git would take the environment for work to keep.
        setup = "python3 -m venv .venv && echo '*' >.venv/.gitignore && .venv/bin/pip install "
        setup += " ".join([*wanted, "pytest"])
    check = None
    if folder.has("manage.py"):
        check = f"{python} manage.py test"
    elif folder.has("tests", "test", "test_*.py", "conftest.py", "pytest.ini"):
        check = f"{python} -m pytest"
    image = f"{LIBRARY}/python:3.13-bookworm"
    return Ecosystem(f"Python ({name})", image, "pypi", setup, check, manifests + locks, tools)


def _rust(folder: Folder) -> Ecosystem | None:
    if not folder.has("Cargo.toml"):
        return None
    files = folder.has("Cargo.toml", "Cargo.lock")
    return Ecosystem("Rust", f"{LIBRARY}/rust:1-bookworm", "cargo", "cargo fetch", "cargo test", files)


def _go(folder: Folder) -> Ecosystem | None:
    if not folder.has("go.mod"):
        return None
    files = folder.has("go.mod", "go.sum")
    return Ecosystem("Go", f"{LIBRARY}/golang:1-bookworm", "go", "go mod download", "go test ./...", files)


def _java(folder: Folder) -> Ecosystem | None:
    if folder.has("pom.xml"):
        image, setup = f"{LIBRARY}/maven:3-eclipse-temurin-21", "mvn -B dependency:go-offline"
        return Ecosystem("Java (Maven)", image, "maven", setup, "mvn -B test", ("**/pom.xml",))
    if files := folder.has("*.gradle", "*.gradle.kts"):
        gradle, image = "./gradlew" if folder.has("gradlew") else "gradle", f"{LIBRARY}/gradle:jdk21"
        return Ecosystem("Java (Gradle)", image, "maven", f"{gradle} dependencies", f"{gradle} test", files)
    return None


def _ruby(folder: Folder) -> Ecosystem | None:
    if not folder.has("Gemfile"):
        return None
    check = (
        "bundle exec rspec"
        if folder.has("spec")
        else "bundle exec rake test"
        if folder.has("Rakefile")
        else None
    )
    files = folder.has("Gemfile", "Gemfile.lock")
    return Ecosystem("Ruby", f"{LIBRARY}/ruby:3-bookworm", "rubygems", "bundle install", check, files)


def _php(folder: Folder) -> Ecosystem | None:
    if not folder.has("composer.json"):
        return None
    check = "vendor/bin/phpunit" if folder.has("phpunit.xml*") else None
    files = folder.has("composer.json", "composer.lock")
    return Ecosystem("PHP", f"{LIBRARY}/composer:2", "composer", "composer install", check, files)


def _dotnet(folder: Folder) -> Ecosystem | None:
    if not folder.has("*.sln", "*.slnx", "*.csproj"):
        return None
    image = "mcr.microsoft.com/dotnet/sdk:10.0"
    return Ecosystem(".NET", image, "nuget", "dotnet restore", "dotnet test", ("**/*.csproj",))


FINDERS: list[Callable[[Folder], Ecosystem | None]] = [
    _rust,
    _go,
    _java,
    _dotnet,
    _ruby,
    _php,
    _python,
    _node,
]
"""Node is last: a project in another language often has a package.json too, and seldom the reverse."""


def find_ecosystems(root: Path) -> Iterator[Ecosystem]:
    return filter(None, (finder(Folder(root)) for finder in FINDERS))


def make_check(root: Path) -> str | None:
    targets = (name for name in ("test", "check") if Folder(root).says("Makefile", rf"^{name}\s*:(?!=)"))
    return next((f"make {name}" for name in targets), None)
