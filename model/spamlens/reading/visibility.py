"""Remove from an HTML tree what its styles hide from a reader on a desktop screen.

Only the properties that hide things are cascaded. Hiding works both ways for a spammer: harmless text is
hidden to dilute the pitch, and a pitch is hidden by one rule and shown by another to lose a careless filter.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

MAX_RULES = 200

Style = dict[str, str]

_PROPERTIES = r"display|opacity|visibility|overflow(?:-y)?|(?:max-|min-)?height|(?:max-)?width|font(?:-size)?|color"
_DECLARATION = re.compile(rf"(?:^|;)\s*({_PROPERTIES})\s*:([^;!]*)(!\s*important)?")
_MAY_HIDE = re.compile(
    r"display\s*:\s*none|(?:visibility|overflow(?:-y)?)\s*:\s*(?:hidden|collapse|clip)|opacity\s*:\s*[0.]"
    r"|(?<!-)color\s*:\s*transparent|font(?:-size)?\s*:\s*(?:[01](?![\d.a-oq-z])|0[.a-z]|\.|1\.\d+p)"
)
_SUSPECT_STYLES = ",".join(f'[style*="{word}" i]' for word in ("none", "vis", "overflow", "opacity", "font", "transp"))
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_BRACE = re.compile(r"([^{}]*)([{}]|\Z)")
_NOT_DESKTOP = re.compile(r"max-(?:device-)?width\s*:\s*\d{1,3}\D|print|dark|keyframes|font-face")
_NUMBER = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})([a-z%]*)")
_WORD = re.compile(r"\w+")
_RELATIVE = ("em", "%", "ex", "ch")


def remove_hidden(tree: LexborHTMLParser) -> int:
    """Take hidden elements and text out of the tree. Returns how many letters went."""
    sheet = _COMMENT.sub("", "\n".join(style.text() for style in tree.tags("style")))
    tree.strip_tags(["style", "script", "title", "template", "noembed", "datalist"])
    cascade = _Cascade(tree, sheet)
    hidden, styled = 0, [(node, cascade.style(node)) for node in cascade.suspects.values()]
    for node, style in reversed(styled):  # Inner ones first, so that no text is counted twice.
        if _is_gone(style, node):
            hidden += _letters(node.text())
            node.decompose(recursive=False)
    visited: set[int] = set()
    for node, style in styled:
        if node.mem_id not in visited and (unseen := _unseen(style, frozenset())):
            hidden += _remove_inheriting(node, unseen, cascade, visited)
    return hidden


def _letters(text: str) -> int:
    """Not counting the invisible characters with which newsletters pad their preview line."""
    return sum(map(len, _WORD.findall(text[:20_000])))


class _Cascade:
    def __init__(self, tree: LexborHTMLParser, sheet: str) -> None:
        self.matched: dict[int, list[str]] = {}
        styled = [(node, (node.attrs.get("style") or "").lower()) for node in tree.css(_SUSPECT_STYLES)]
        inline = {style for style in {style for _, style in styled} if _MAY_HIDE.search(style)}
        suspects = [node for node, style in styled if style in inline] + tree.css("[hidden]")
        rules = list(_rules(sheet)) if suspects or _MAY_HIDE.search(sheet.lower()) else []
        hiding = " ".join([*inline, *(block for _, block in rules)])
        contested = {found.partition(":")[0].strip() for found in _MAY_HIDE.findall(hiding)}
        rules = [rule for rule in rules if any(name in rule[1] for name in contested)]
        # With too many rules to follow, none hides anything: the pitch must not be lost.
        for selector, block in sorted(rules, key=_specificity) if len(rules) <= MAX_RULES else ():
            try:
                nodes = tree.css(selector)
            except SelectolaxError:
                continue
            for node in nodes:
                self.matched.setdefault(node.mem_id, []).append(block)
            if _MAY_HIDE.search(block):
                suspects += nodes
        self.suspects = {node.mem_id: node for node in suspects if node.tag not in ("html", "body")}

    def style(self, node: LexborNode) -> Style:
        inline = (node.attrs.get("style") or "").lower()
        blocks = ";".join([*self.matched.get(node.mem_id, ()), _COMMENT.sub("", inline) if "/*" in inline else inline])
        declared = sorted(_DECLARATION.findall(blocks), key=lambda declaration: bool(declaration[2]))
        return {"font-size" if name == "font" else name: value.strip() for name, value, _ in declared}


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Each selector that applies on a desktop screen, with its lower-case declarations."""
    open_blocks: list[str] = []
    for text, brace in _BRACE.findall(sheet):
        if brace == "{":
            open_blocks.append(text.rpartition(";")[2].strip())
        elif open_blocks:
            selectors = open_blocks.pop()
            if selectors[:1] != "@" and not _NOT_DESKTOP.search(" ".join(open_blocks[-3:]).lower()):
                block = text.lower() + ";"
                yield from ((one, block) for one in selectors.split(",") if "::" not in one)


def _specificity(rule: tuple[str, str]) -> tuple[int, int, int]:
    selector = rule[0]
    return selector.count("#"), sum(map(selector.count, ".[:")), len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", selector))


def _length(value: str) -> tuple[float, str]:
    """The size in a CSS value, with its unit. A keyword counts as large."""
    for number, unit in _NUMBER.findall(value):
        if unit or float(number) < 100:  # A bare 400 in the font shorthand is a weight.
            return float(number), unit
    return float("inf"), ""


def _is_gone(style: Style, node: LexborNode) -> bool:
    """Whether the element is hidden in a way that its children cannot undo."""
    if style.get("display", "none" if "hidden" in node.attrs else "") == "none":
        return True
    if "opacity" in style and _length(style["opacity"])[0] < 0.05:
        return True
    if style.get("overflow-y", style.get("overflow")) not in ("hidden", "clip") or "min-height" in style:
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
    for name, values in (("visibility", ("hidden", "collapse")), ("color", ("transparent",))):
        if style.get(name, "inherit") != "inherit":
            hiding[name] = style[name] in values
    return frozenset(name for name, hides in hiding.items() if hides)


def _remove_inheriting(root: LexborNode, unseen: frozenset[str], cascade: _Cascade, visited: set[int]) -> int:
    """Remove the text under an element, except where a descendant makes itself visible again."""
    hidden, stack = 0, [(root, unseen)]
    while stack:
        parent, inherited = stack.pop()
        visited.add(parent.mem_id)
        for node in list(parent.iter(include_text=True, skip_empty=True)):
            if node.is_text_node:
                hidden += _letters(node.text_content or "")
                node.decompose(recursive=False)
            elif node.first_child is not None:
                own = cascade.style(node)
                if node.tag == "font" and "size" in node.attrs:
                    own.setdefault("font-size", "medium")
                if still := _unseen(own, inherited):
                    stack.append((node, still))
    return hidden
