"""Compiles whole programs, with their modules."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager

from codework_shell.errors import LimitExceeded
from codework_shell.fs import Files
from codework_shell.runtime import tick
from codework_shell.tuning import shortcut_up_to

from . import syntax as s
from .code import RUN_SLOT, Code, constant, single
from .errors import CompileError, JqError, JsonError
from .memory import gather
from .parser import parse
from .reader import JsonReader
from .rules import RULES
from .rules.functions import Function, with_definitions
from .scope import Scope
from .values import Value

MAX_IMPORT_DEPTH = 64
_CACHED_PROGRAMS = 128
_CACHED_CHARACTERS = shortcut_up_to(4096)

_cache: dict[tuple[str, tuple[str, ...]], Code] = {}


def read_text(files: Files, path: str) -> str:
    return files.read_bytes(path).decode("utf-8", "replace")


class Modules:
    """Finds and loads the libraries and data that a program imports."""

    def __init__(self, files: Files, search_path: list[str], origin: str, home: str) -> None:
        self.search_path = search_path
        #: The folder of the main program.
        self.origin = origin
        self._files = files
        self._home = home
        self._loaded: dict[str, list[Function]] = {}
        self._loading: list[str] = []

    def implicit_imports(self) -> list[s.Import]:
        """The definitions in a file `~/.jq` belong to every program."""
        found = self._files.probe(f"{self._home}/.jq")
        return [s.Import("", None, {"search": self._home})] if found and not found.is_dir else []

    def link(self, root: Scope, module: s.Module, folder: str) -> Scope:
        """The scope at the end of a module's imports."""
        scope = root
        for wanted in module.imports:
            is_data = (wanted.alias or "").startswith("$")
            path = self._find(wanted.path, ".json" if is_data else ".jq", wanted.metadata, folder)
            if path is None:
                if wanted.metadata.get("optional") is not True:
                    raise CompileError(f"module not found: {wanted.path}\n")
            elif wanted.alias and is_data:
                data = constant(self._data(path, wanted.metadata.get("raw") is True))
                scope = scope.define(wanted.alias, data).define(f"{wanted.alias}::{wanted.alias[1:]}", data)
            else:
                for function in self._library(root, path):
                    scope = scope.define(
                        f"{wanted.alias}::{function.name}" if wanted.alias else function.name, function
                    )
        return scope

    def describe(self, name: str) -> Value:
        """What `modulemeta` gives."""
        try:
            path = self._find(name, ".jq", {}, self.origin)
            if path is None:
                raise JqError(f"module not found: {name}")
            module = parse(read_text(self._files, path), path)
        except CompileError as error:
            raise JqError(str(error)) from None
        definitions = [f"{each.name}/{len(each.parameters)}" for each in module.definitions]
        return {**module.metadata, "deps": list(map(_describe_import, module.imports)), "defs": definitions}

    def _find(self, name: str, suffix: str, metadata: dict[str, Value], folder: str) -> str | None:
        if ".." in name.split("/"):
            raise CompileError(f"Relative paths to modules may not traverse to parent directories ({name})\n")
        search = metadata.get("search", [])
        own = [
            place for place in (search if isinstance(search, list) else [search]) if isinstance(place, str)
        ]
        for place in [*(own or ["."]), *self.search_path]:
            tick()
            start = self._home + place[1:] if place.startswith("~/") else place
            start = posixpath.join(folder, start) if place in own else start
            for stem in (name, f"{name}/jq/main", f"{name}/{posixpath.basename(name)}"):
                found = self._files.probe(path := f"{start}/{stem}{suffix}")
                if found and not found.is_dir:
                    return self._files.realpath(path)
        return None

    def _data(self, path: str, raw: bool) -> Value:
        text = read_text(self._files, path)
        try:
            return text if raw else gather(JsonReader([text]))
        except JsonError as error:
            raise CompileError(f"cannot load data file {path}: {error}\n") from None

    def _library(self, root: Scope, path: str) -> list[Function]:
        if path in self._loading:
            raise CompileError(f"circular import of {path}\n")
        if len(self._loading) >= MAX_IMPORT_DEPTH:
            raise LimitExceeded(f"import depth limit ({MAX_IMPORT_DEPTH}) exceeded")
        if path not in self._loaded:
            module = parse(read_text(self._files, path), path)
            if module.body:
                raise CompileError("library should only have function definitions, not a main expression")
            self._loading.append(path)
            scope = self.link(root, module, posixpath.dirname(path))
            self._loading.pop()
            self._loaded[path] = []
            for definition in module.definitions:
                scope = with_definitions(scope, [definition])
                self._loaded[path].append(scope.find(f"{definition.name}/{len(definition.parameters)}"))
        return self._loaded[path]


def _describe_import(wanted: s.Import) -> Value:
    alias = {"as": wanted.alias.removeprefix("$")} if wanted.alias else {}
    return {
        **wanted.metadata,
        **alias,
        "is_data": (wanted.alias or "").startswith("$"),
        "relpath": wanted.path,
    }


def _global(name: str) -> Code:
    return single(lambda v, env: env[RUN_SLOT].variables[name])


def _compile(module: s.Module, variables: tuple[str, ...], modules: Modules) -> Code:
    root = Scope(RULES).define("$ENV", single(lambda v, env: env[RUN_SLOT].environ))
    for name in variables:
        root = root.define(f"${name}", _global(name))
    if module.body is None:
        raise CompileError('Top-level program not given (try ".")')
    return with_definitions(modules.link(root, module, modules.origin), module.definitions).compile(
        module.body
    )


@contextmanager
def compiled(source: str, variables: tuple[str, ...], modules: Modules) -> Iterator[Code]:
    """Lends the code of a program whose global variables have these names.

    Parts of a program are compiled as it runs, so code is out of the cache while it is in use,
    and goes back only after a run that was not interrupted.
    """
    key = (source, variables)
    imports = modules.implicit_imports()
    code = None if imports else _cache.pop(key, None)
    if code is None:
        module = parse(source)
        imports = module.imports = imports + module.imports
        code = _compile(module, variables, modules)
    yield code
    if not imports and len(source) + sum(map(len, variables)) <= _CACHED_CHARACTERS:
        _cache[key] = code
        if len(_cache) > _CACHED_PROGRAMS:
            del _cache[next(iter(_cache))]
