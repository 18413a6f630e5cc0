"""YAML as people type it, within limits that hold before anything is built from it."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from rl_control.core.errors import InputError
from rl_control.core.settings import Dotted

MAX_VALUES = 10_000  # keys included, and each alias counted as all that it stands for
_TAGS = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|merge|seq|map)")
_LONGEST_INTEGER = 100  # characters
_BLANKS = re.compile(r"(^[ \xa0]+|[:,][ \t\xa0]+)|[ \t\xa0]+(#|$)?", re.MULTILINE)
_CRAMPED = re.compile(r"\s*[\w.]+(:\S|\s*=)")


def parse(text: str, depth: int) -> Any:
    """The one document in `text`, whose values, which may be plain lists, are at most `depth` levels down."""
    text = _BLANKS.sub(_as_spaces, re.sub(r"\r\n?", "\n", text))
    yaml: Any = YAML(typ="safe", pure=True)
    yaml.Composer, yaml.Constructor = _Composer, _Constructor
    yaml.composer.room, yaml.composer.warn_double_anchors = depth, False
    try:
        documents = [document for document in yaml.load_all(text) if document is not None]
    except InputError:
        raise
    except Exception as error:  # the parser raises many kinds beside its own
        raise InputError(_explained(error, text.split("\n"))) from None
    if len(documents) > 1:
        raise InputError(f"it holds {len(documents)} documents: join them, without the --- between")
    return documents[0] if documents else None


def dump(data: Any) -> bytes:
    yaml, text = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.default_flow_style = False
    yaml.allow_unicode = False  # escapes keep odd blanks and quotation marks from being taken for mistakes
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True  # rcl's parser has no aliases
    yaml.dump(data, text)
    return text.getvalue()


def _as_spaces(blanks: re.Match[str]) -> str:
    """Tabs and no-break spaces, where they can only be meant as spaces. An indenting tab has no one width."""
    return re.sub(r"[\t\xa0]", " ", blanks[0]) if blanks[1] or blanks[2] is not None else blanks[0]


class _Composer(Composer):
    """Checks each node as it is read. Merging keys, or only quoting a value, takes as long as its aliases are large."""

    room: int

    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        self._level, self._values, self._sizes = 0, 0, dict[Node, int]()

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self._level > self.room + isinstance(parent, SequenceNode):
            raise InputError(f"nested deeper than the limit of {self.room} levels")
        before, self._level = self._values, self._level + 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if node.end_mark is None:
            raise InputError(f"nested deeper than the limit of {self.room} levels: an alias is inside its own anchor")
        self._values += self._sizes.get(node, 1)
        self._sizes.setdefault(node, self._values - before)
        if self._values > MAX_VALUES:
            raise InputError(f"more than the limit of {MAX_VALUES:,} keys and values, with any aliases written out")
        if mistake := _mistake(node, parent, index):
            raise InputError(f"not valid YAML at line {node.start_mark.line + 1}: {mistake}")
        return node


class _Constructor(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        value = super().construct_object(node, deep)
        return Dotted(value) if isinstance(value, float) and re.fullmatch(r"[1-9]\d{0,2}\.000", node.value) else value


def _mistake(node: Node, parent: Node | None, key: Any) -> str:
    """What YAML allows, but cannot be what was meant."""
    if not _TAGS.fullmatch(str(node.tag)):
        return f"{node.tag!s:.80} is not a number, text, list or mapping"
    if not isinstance(node, ScalarNode):
        return ""
    if re.search("[\0\ud800-\udfff\ufffd]", node.value):
        return f"{node.value!a:.80} is not text in UTF-8"
    if not node.style and node.value.startswith(tuple("\u201c\u201d\u201e\u2018\u2019")):
        return f"{node.value:.80} has curly quotation marks; use straight ones"
    if str(node.tag).endswith(":int") and len(node.value) > _LONGEST_INTEGER:
        return f"a whole number may have {_LONGEST_INTEGER} digits"
    in_braces = isinstance(parent, MappingNode) and parent.flow_style and isinstance(key, ScalarNode)
    if in_braces and not node.value and key.value.isdigit():
        return f"{key.value:.80} stands alone after a comma; write numbers with a decimal point"
    return ""


def _explained(error: Exception, lines: list[str]) -> str:
    """The parser notices a missing space only on a later line."""
    problem = " ".join(str(getattr(error, "problem", None) or error).split()).partition(" with value")[0]
    if not (mark := getattr(error, "problem_mark", None)):
        return f"not valid YAML: {problem:.200}"
    line = mark.line
    written = [at for at, text in enumerate(lines[: line + 1]) if text.partition("#")[0].strip()]
    cramped = [at for at in written[-2:] if _CRAMPED.match(lines[at])]
    if "'\\t'" in problem:
        problem = "it has a tab; indent with spaces"
    elif "escape" in problem:
        problem = "a backslash in double quotes begins an escape; use single quotes"
    elif cramped and ("':'" in problem or "mapping values" in problem):
        line, problem = cramped[0], "write `key: value`, with a colon and then a space"
    return f"not valid YAML at line {line + 1}: {problem:.200}"
