"""The model-written examples that fill the public corpora's holes. No reported figure is measured on them."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "written"

_LINK = re.compile(r"\[([^\]]*)\]\(([^)\s]+)\)")


def entries() -> Iterator[dict[str, str]]:
    for path in sorted(FOLDER.glob("*.jsonl")):
        yield from map(json.loads, filter(str.strip, path.read_text(encoding="utf-8").split("\n")))


def as_message(entry: dict[str, str]) -> bytes:
    """The example as HTML mail, so that it goes through the same parser as any other."""
    headers = {"From": entry["from"], "Reply-To": entry.get("reply_to"), "Subject": entry["subject"]}
    body = _LINK.sub(r'<a href="\2">\1</a>', html.escape(entry["body"], quote=False)).replace("\n", "<br>\n")
    head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
    return f"{head}Content-Type: text/html; charset=utf-8\n\n{body}\n".encode()


@cache
def boilerplate() -> dict[tuple[str, str], list[str]]:
    """What firms put around their mail, by language and by place: top or bottom."""
    blocks = defaultdict(list)
    for line in (FOLDER / "boilerplate.tsv").read_text(encoding="utf-8").splitlines():
        language, place, text = line.split("\t")
        blocks[language, place].append(text)
    return dict(blocks)
