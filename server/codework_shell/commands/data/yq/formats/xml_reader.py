"""Reads XML as leniently as the real yq, which expat would not. Declared entities are never expanded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from codework_shell.runtime import tick

from ...jq.memory import paced
from ...jq.values import descend
from ..errors import YqError
from ..nodes import SCALAR, Node, mapping, null, sequence, text
from ..settings import Settings
from .charsets import from_declared, require_utf8

_NAME = r"[^\s<>/=!?\"']++"
_ATTRIBUTE = re.compile(rf"""({_NAME})(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|({_NAME})))?""")
_TOKEN = re.compile(
    rf"""(?P<text>[^<]++)
    | <!--(?P<comment>.*?)-->
    | <!\[CDATA\[(?P<cdata>.*?)\]\]>
    | <\?(?P<target>{_NAME})\s*+(?P<instruction>.*?)\?>
    | <!(?![-\[])(?P<directive>(?>[^<>"']++|"[^"]*+"|'[^']*+'|<(?>[^<>"']++|"[^"]*+"|'[^']*+')*+>)*+)>
    | </(?P<end>{_NAME})\s*+>
    | <(?P<name>{_NAME})(?P<attributes>(?>[^<>"']++|"[^"]*+"|'[^']*+')*+)>
    """,
    re.VERBOSE | re.DOTALL,
)
_REFERENCE = re.compile(r"&(?:#([0-9]{1,7})|#x([0-9a-fA-F]{1,6})|(\w+));")
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "apos": "'", "quot": '"'}


@dataclass(slots=True)
class _Element:
    name: str = ""
    texts: list[str] = field(default_factory=list)
    children: dict[str, list[_Element]] = field(default_factory=dict)
    head_comment: str = ""
    line_comment: str = ""
    foot_comment: str = ""

    def add(self, child: _Element) -> _Element:
        self.children.setdefault(child.name, []).append(child)
        return child


def _as_yaml_comment(comment: str) -> str:
    lines = comment.rstrip(" ").split("\n") if comment else []
    return "\n".join(f"# {line}" if line[:1].isalpha() else f"#{line}" for line in lines)


class _Reader:
    def __init__(self, source: str, settings: Settings) -> None:
        self._source = source.replace("\r\n", "\n").replace("\r", "\n")
        self._settings = settings
        self._at = 0
        self._open = [_Element()]

    def _error(self, problem: str) -> YqError:
        line = self._source.count("\n", 0, self._at) + 1
        return YqError(f"XML syntax error on line {line}: {problem}")

    def document(self) -> _Element:
        while self._at < len(self._source):
            tick()
            if not (token := _TOKEN.match(self._source, self._at)):
                raise self._error("malformed or unfinished tag")
            self._take(token, self._open[-1])
            self._at = token.end()
        if len(self._open) > 1:
            raise self._error("unexpected EOF")
        return self._open[0]

    def _take(self, token: re.Match[str], element: _Element) -> None:
        kind, settings = token.lastgroup, self._settings
        if kind == "attributes":
            self._start(token["name"], token["attributes"])
        elif kind == "end":
            if len(self._open) == 1:
                raise self._error(f"unexpected end element </{token['end']}>")
            self._open.pop()
        elif kind == "comment":
            _attach_comment(element, token["comment"])
        elif kind == "instruction" and not settings.xml_skip_proc_inst:
            element.add(_Element(settings.xml_proc_inst_prefix + token["target"], [token["instruction"]]))
        elif kind == "directive" and not settings.xml_skip_directives:
            element.add(_Element(settings.xml_directive_name, [token["directive"]]))
        elif kind in ("text", "cdata") and (content := token[kind].strip()):
            if not self._at:
                raise YqError(f"invalid XML: Encountered chardata [{content}] outside of XML node")
            element.texts.append(self._unescape(content) if kind == "text" else content)

    def _start(self, name: str, attributes: str) -> None:
        element = self._open[-1].add(_Element(self._local(name)))
        for match in paced(_ATTRIBUTE.finditer(attributes)):
            label = self._settings.xml_attribute_prefix + self._local(match[1])
            element.add(_Element(label, [self._unescape(match[match.lastindex or 1])]))
        if not attributes.endswith("/"):
            descend(len(self._open))
            self._open.append(element)

    def _local(self, name: str) -> str:
        return name if self._settings.xml_keep_namespace else name.rpartition(":")[2]

    def _unescape(self, content: str) -> str:
        def character(match: re.Match[str]) -> str:
            tick()
            code = int(match[1]) if match[1] else int(match[2], 16) if match[2] else -1
            if 0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF:
                return chr(code)
            if match[3] not in _ENTITIES and self._settings.xml_strict_mode:
                raise self._error(f"invalid character entity {match[0]}")
            return _ENTITIES.get(match[3], match[0])

        return _REFERENCE.sub(character, content)


def _attach_comment(element: _Element, comment: str) -> None:
    """A comment belongs to the child or the text that it follows, or else to the start of the element."""
    elements = [
        child
        for child in next(reversed(element.children.values()), [])[-1:]
        if not child.name.startswith("+")
    ]
    if elements:
        elements[0].foot_comment = f"{elements[0].foot_comment} {comment}".removeprefix(" ")
    elif element.texts:
        element.line_comment = f"{element.line_comment} {comment}".removeprefix(" ")
    else:
        element.head_comment = f"{element.head_comment} {comment}".removeprefix(" ")


def _content(texts: list[str]) -> Node:
    return sequence(map(text, texts)) if len(texts) > 1 else text(texts[0]) if texts else null("")


def _to_node(element: _Element, settings: Settings) -> Node:
    tick()
    node = mapping() if element.children else _content(element.texts)
    if element.children and element.texts:
        node.adopt(_content(element.texts), text(settings.xml_content_name))
    for name, group in element.children.items():
        key, value = text(name), _to_node(group[0], settings) if len(group) == 1 else sequence()
        for member in group if len(group) > 1 else ():
            value.adopt(_to_node(member, settings))
        if value.kind is SCALAR:
            key.head_comment, value.head_comment = value.head_comment, ""
        key.foot_comment, value.foot_comment = value.foot_comment, ""
        node.adopt(value, key)
    first = node.children[0] if node.children else node
    holder = first.key or first
    holder.head_comment = "\n".join(
        filter(None, (_as_yaml_comment(element.head_comment), holder.head_comment))
    )
    first.line_comment = _as_yaml_comment(element.line_comment) or first.line_comment
    node.foot_comment = _as_yaml_comment(element.foot_comment)
    return node


def decode(source: str, settings: Settings) -> Iterator[Node]:
    source = from_declared(source)
    require_utf8(source, "XML syntax error: invalid UTF-8")
    yield _to_node(_Reader(source, settings).document(), settings)
