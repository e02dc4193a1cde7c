"""These functions edit the text of our own drafts and examples, and leave comments in place."""

import re
import textwrap

import yaml
from yaml.nodes import CollectionNode, MappingNode, Node, SequenceNode


def entry(text: str, path: str) -> str:
    """An entry is the lines of a key in a block, with the comments just above and beside it."""
    start, end = _lines(text, path)
    return textwrap.dedent(text[start:end])


def value(text: str, path: str) -> str:
    _, node = _found(text, path)
    return text[node.start_mark.index : _end(node)]


def with_value(text: str, path: str, new: str) -> str:
    """The key is set to one line of YAML. A new key goes last in its section."""
    if has(text, path):
        _, node = _found(text, path)
        return text[: node.start_mark.index] + new + text[_end(node) :]
    section, _, key = path.rpartition(".")
    if _is_flow(holder := _found(text, section)[1]):
        closing = holder.end_mark.index - 1
        return f"{text[:closing]}, {key}: {new}{text[closing:]}"
    return with_entry(text, path, f"{key}: {new}\n")


def with_entry(text: str, path: str, lines: str) -> str:
    """The lines take the place of a key in a block, or go last in its section."""
    section = path.rpartition(".")[0]
    if has(text, path):
        start, end = _lines(text, path)
    else:
        start = end = _lines(text, section)[1] if section else len(text)
    indent = _found(text, section)[1].start_mark.column if section else 0
    return text[:start] + textwrap.indent(lines, " " * indent) + text[end:]


def copied(source: str, path: str, text: str) -> str:
    """The result is `text`, with this key as `source` has it."""
    section = path.rpartition(".")[0]
    if section and any(_is_flow(_found(each, section)[1]) for each in (source, text)):
        return with_value(text, path, value(source, path))
    return with_entry(text, path, entry(source, path))


def has(text: str, path: str) -> bool:
    try:
        _found(text, path)
    except KeyError:
        return False
    return True


def _found(text: str, path: str) -> tuple[Node, Node]:
    """This finds the nodes of the key and of its value."""
    top = yaml.compose(text, yaml.BaseLoader)
    assert top is not None
    key = node = top
    for name in path.split("."):
        if isinstance(node, SequenceNode):
            key = node = node.value[int(name)]
        else:
            pairs = node.value if isinstance(node, MappingNode) else ()
            key, node = {pair[0].value: pair for pair in pairs}[name]
    return key, node


def _is_flow(node: Node) -> bool:
    return isinstance(node, CollectionNode) and bool(node.flow_style)


def _end(node: Node) -> int:
    """A block's own end lies after the comments that introduce the next key."""
    if not isinstance(node, CollectionNode) or node.flow_style:
        return int(node.end_mark.index)
    return _end(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])


def _lines(text: str, path: str) -> tuple[int, int]:
    key, node = _found(text, path)
    indent = " " * key.start_mark.column
    start, end = key.start_mark.index - len(indent), text.index("\n", _end(node)) + 1
    # Comments after an empty line introduce the key. Those indented under it close its block.
    if above := re.search(rf"(?<=\n\n)({indent}#.*\n)+\Z", text[:start]):
        start = above.start()
    if below := re.match(rf"({indent} +#.*\n)+", text[end:]):
        end += below.end()
    return start, end
