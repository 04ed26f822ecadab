"""Remove from an HTML tree what a reader would not see."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .styles import Cascade, Style

_NEVER_SHOWN = ["style", "script", "title", "template", "noembed", "noframes", "iframe", "datalist"]
_NEVER_CLIPPED = frozenset("span a b i u em strong font small td th tr table".split())
_NUMBER = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})([a-z%]*)")
_CLEAR = re.compile(r"transparent|rgba\((?:[^,]*,){3}\s*0?\.?0*\s*\)")
_FAR_OUTSIDE = re.compile(r"-\d{4,9}px")
_WORD = re.compile(r"\w+")
_RELATIVE = ("em", "%", "ex", "ch")


def remove_hidden(tree: LexborHTMLParser, quirks: bool) -> int:
    """Take hidden elements and text out of the tree, and return how many letters went. `quirks` is for no doctype."""
    cascade = Cascade(tree)
    hidden, styled = 0, [(node, cascade.style(node)) for node in cascade.suspects]
    for node in tree.css(",".join(_NEVER_SHOWN)):
        node.decompose(recursive=False)
    for node, style in reversed(styled):  # Inner ones first, so that no text is counted twice.
        if node.tag not in ("html", "body") and _is_gone(style, node):
            hidden += _letters(node.text())
            node.decompose(recursive=False)
    visited: set[int] = set()
    for node, style in styled:
        if node.mem_id not in visited and (unseen := _unseen(style, frozenset())):
            hidden += _remove_inheriting(node, unseen, cascade, visited, quirks)
    return hidden


def _letters(text: str) -> int:
    """Not counting the invisible characters with which newsletters pad their preview line."""
    return sum(map(len, _WORD.findall(text[:20_000])))


def _length(value: str) -> tuple[float, str]:
    """The size in a CSS value, with its unit. A keyword counts as large."""
    for number, unit in _NUMBER.findall(value):
        if unit or float(number) < 100:  # A bare 400 in the font shorthand is a weight.
            return float(number), unit
    return float("inf"), ""


def _is_gone(style: Style, node: LexborNode) -> bool:
    """Whether the element is hidden in a way that its children cannot undo."""
    display = style.get("display", "none" if "hidden" in node.attrs else "")
    opacity, unit = _length(style.get("opacity", ""))
    if display == "none" or opacity < (5 if unit == "%" else 0.05):
        return True
    if style.get("position") == "absolute" and any(_FAR_OUTSIDE.match(style.get(side, "")) for side in ("left", "top")):
        return True
    if style.get("overflow-y", style.get("overflow")) not in ("hidden", "clip"):
        return False
    if "block" not in display and (node.tag in _NEVER_CLIPPED or display == "inline"):
        return False
    if any(re.search("[1-9]", value) for name, value in style.items() if name.startswith(("min-height", "padding"))):
        return False
    sizes = (_length(style[name]) for name in ("height", "max-height", "width", "max-width") if name in style)
    return any(size == 0 or (size <= 1 and unit == "px") for size, unit in sizes)


def _unseen(style: Style, inherited: frozenset[str]) -> frozenset[str]:
    """Which inheritable properties hide an element's own text."""
    hiding = dict.fromkeys(inherited, True)
    if (font := style.get("font-size", "inherit")) != "inherit":
        size, unit = _length(font)
        tiny = size == 0 or (size < 2 and unit in ("px", "pt"))
        hiding["font-size"] = tiny or (unit in _RELATIVE and "font-size" in inherited)
    if (visibility := style.get("visibility", "inherit")) != "inherit":
        hiding["visibility"] = visibility in ("hidden", "collapse")
    if (colour := style.get("color", "inherit")) != "inherit":
        hiding["color"] = bool(_CLEAR.fullmatch(colour))
    return frozenset(name for name, hides in hiding.items() if hides)


def _remove_inheriting(
    root: LexborNode, unseen: frozenset[str], cascade: Cascade, visited: set[int], quirks: bool
) -> int:
    """Remove the text under an element, except where a descendant makes itself visible again."""
    hidden, stack = 0, [(root, unseen)]
    while stack:
        parent, inherited = stack.pop()
        visited.add(parent.mem_id)
        for node in list(parent.iter(include_text=True, skip_empty=True)):
            if node.is_text_node:
                hidden += _letters(node.text_content or "")
                node.decompose(recursive=False)
            elif node.first_child is not None and (
                still := _unseen(_defaults(node, quirks) | cascade.style(node), inherited)
            ):
                stack.append((node, still))
    return hidden


def _defaults(node: LexborNode, quirks: bool) -> Style:
    """What an element sets by its nature, and so does not inherit."""
    tag, style = node.tag, {}
    if tag == "button" or (tag == "table" and quirks) or (tag == "font" and "size" in node.attrs):
        style["font-size"] = "medium"
    if tag in ("a", "button") or (tag == "font" and "color" in node.attrs):
        style["color"] = "black"
    return style
