"""Cascade the CSS properties that can hide things, as on a desktop screen. Nothing else of CSS is understood.

Hiding works both ways for a spammer: harmless text is hidden to dilute the pitch, and a pitch is hidden by one
rule and shown by another to lose a careless filter. So where a rule is in doubt, it hides nothing.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

MAX_RULES = 200

Style = dict[str, str]
_Declarations = dict[tuple[bool, str], str]
"""By whether it is important, and by property."""

_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|opacity|visibility|overflow(?:-y)?|(?:max-|min-)?height|(?:max-)?width|font(?:-size)?|color"
    r"|padding(?:-top|-bottom)?|position|left|top)\s*:([^;!]*)(!\s*important)?"
)
_MAY_HIDE = re.compile(
    r"display\s*:\s*none|(?:visibility|overflow(?:-y)?)\s*:\s*(?:hidden|collapse|clip)|opacity\s*:\s*(?:[0.]|\d%)"
    r"|color\s*:\s*(?:transparent|rgba)|font(?:-size)?\s*:\s*(?:[01](?![\d.a-oq-z])|0[.a-z]|\.|1\.\d+p)"
    r"|position\s*:\s*absolute"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_BRACE = re.compile(r"([^{}]*)([{}]|\Z)")
_DESKTOP = re.compile(r"\s*(?:only\s+)?(?:all|screen)?(?:\s*(?:and\s*)?\(\s*min-width\s*:\s*\d{1,3}px\s*\))?\s*")
_ELSEWHERE = re.compile(r"max-(?:device-)?width\s*:\s*\d{1,3}\D|print|dark|keyframes|font-face")


class Cascade:
    """The styles of one tree. `suspects` are the elements that may be hidden."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        sheets = (f"@media {node.attrs.get('media') or ''}{{{node.text()}}}" for node in tree.tags("style"))
        sheet = _COMMENT.sub("", "\n".join(sheets))
        styled = [(node, node.attrs.get("style") or "") for node in tree.css("[style]")]
        inline = {style for style in {style for _, style in styled} if _MAY_HIDE.search(style.lower())}
        suspects = [node for node, style in styled if style in inline] + tree.css("[hidden]")
        self._inline: dict[str, _Declarations] = {}
        blocks = list(_blocks(sheet)) if suspects or _MAY_HIDE.search(sheet.lower()) else []
        hiding = " ".join([*map(str.lower, inline), *(block for _, block in blocks)])
        contested = {found.partition(":")[0].strip() for found in _MAY_HIDE.findall(hiding)}
        rules = [
            (selector, declarations, hides)
            for selectors, block in blocks
            if any(name in block for name in contested)
            for declarations, hides in [(_declarations(block), _MAY_HIDE.search(block))]
            for selector in selectors.split(",")
            if "::" not in selector and ":has(" not in selector.lower()  # The latter takes polynomial time.
        ]
        self._matched: dict[int, _Declarations] = {}
        for selector, declarations, hides in (
            sorted(rules, key=lambda rule: _specificity(rule[0])) if len(rules) <= MAX_RULES else ()
        ):
            try:
                nodes = tree.css(selector)
            except SelectolaxError:
                continue
            for node in nodes:
                self._matched.setdefault(node.mem_id, {}).update(declarations)
            suspects += nodes if hides else ()
        self.suspects = list({node.mem_id: node for node in suspects}.values())

    def style(self, node: LexborNode) -> Style:
        inline = node.attrs.get("style") or ""
        if inline not in self._inline:  # A page repeats few styles many times.
            self._inline[inline] = _declarations(_COMMENT.sub("", inline.lower()))
        declared = self._matched.get(node.mem_id, {}) | self._inline[inline]
        return {name: value for (_, name), value in sorted(declared.items())}


def _declarations(block: str) -> _Declarations:
    found = _DECLARATION.findall(block)
    return {
        (bool(important), "font-size" if name == "font" else name): value.strip() for name, value, important in found
    }


def _blocks(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors of each rule that may apply, with its lower-case declarations."""
    open_blocks: list[str] = []
    for text, brace in _BRACE.findall(sheet):
        if brace == "{":
            open_blocks.append(text.rpartition(";")[2].strip())
        elif open_blocks and (selectors := open_blocks.pop())[:1] != "@":
            block, conditions = text.lower(), [each[:200].lower() for each in open_blocks[-4:]]
            surely = all(any(map(_DESKTOP.fullmatch, each.removeprefix("@media").split(","))) for each in conditions)
            if surely or not (_MAY_HIDE.search(block) or _ELSEWHERE.search(" ".join(conditions))):
                yield selectors, block


def _specificity(selector: str) -> tuple[int, int, int]:
    return selector.count("#"), sum(map(selector.count, ".[:")), len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", selector))
