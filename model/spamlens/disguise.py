"""Undo the spellings that read normally to a person and differently to a program."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

_LATIN = "a-zA-Z\xc0-\xd6\xd8-\xf6\xf8-\u024f"
_CYRILLIC = "\u0400-\u052f"
# Greek, Cyrillic, Armenian, Cherokee and Lisu: the scripts whose letters pass for Latin ones.
_BORROWED = f"\u0370-\u03ff{_CYRILLIC}\u0530-\u058f\u13a0-\u13ff\ua4d0-\ua4ff"
_HAN = "\u3040-\u30ff\u4e00-\u9fff"

_HAS_BORROWED = re.compile(f"[{_BORROWED}]")
_MIXED = re.compile(f"[a-zA-Z][{_BORROWED}]|[{_BORROWED}][a-zA-Z]")
_WORD = re.compile(f"[{_LATIN}{_BORROWED}]+")
_LATIN_LETTER, _LATIN_WORD = re.compile(f"[{_LATIN}]"), re.compile(f"[{_LATIN}]+")
_CYRILLIC_LETTER, _CYRILLIC_WORD = re.compile(f"[{_CYRILLIC}]"), re.compile(f"[{_CYRILLIC}]+")
_STYLED = re.compile("[\u24b6-\u24e9\U0001d400-\U0001d7ff\U0001f130-\U0001f189]")
_ORNATE = re.compile("[\u0250-\u02af\u1d00-\u1d2b\ua730\ua731\U0001f150-\U0001f189]")
_ORNATE_NAME = re.compile(r"(?:SMALL CAPITAL|CAPITAL LETTER|SCRIPT) ([A-Z])$")
_STRAY_MARKS = re.compile("[\u0300-\u036f\u073f\u20d0-\u20ff]+")
_SPACED = re.compile(r"([ ._*|/-])(?<=[^\W\d_].)(?<![^\W_]..)[^\W\d_](?:\1[^\W\d_]){2,}(?![^\W_])")
_SPACED_HAN = re.compile(f"(?<=[{_HAN}])[ ._*|/-](?=[{_HAN}])")
# Greek and Cyrillic small letters that Unicode's table pairs with small capitals or not at all.
_BY_EYE = dict(zip("вкмнтпεηκτυωχ", "bkmhtnenktuwx", strict=True))
_TO_CYRILLIC = str.maketrans("aeopcyxkmnubrAEOPCXKMHTBYαορκτπ", "аеорсухкмпиьгАЕОРСХКМНТВУаорктп")


def undisguise(text: str) -> tuple[str, int]:
    """The text in ordinary letters, and how many words were in disguise."""
    disguised = 0
    if not text.isascii():
        disguised += len(_STYLED.findall(text)) // 4
        text = _ORNATE.sub(_plain_letter, text)
        text = _SPACED_HAN.sub("", _STRAY_MARKS.sub("", unicodedata.normalize("NFKC", text)))
    text = _SPACED.sub(lambda run: run[0].replace(run[1], ""), text)
    if not text.isascii() and _HAS_BORROWED.search(text) and _MIXED.search(text):
        text, mixed = _in_one_script(text)
        disguised += mixed
    return text, disguised


@cache
def to_latin() -> dict[int, str]:
    """A translation table from look-alike letters to the ASCII letters that they pass for."""
    from confusable_homoglyphs.confusables import confusables_data

    table = {}
    for letter in "abcdefghijklmnopqrstuvwxyzABCDEFGHJKLMNOPQRSTUVWXYZ":
        for twin in (entry["c"] for entry in confusables_data.get(letter, ())):
            if len(twin) == 1 and _HAS_BORROWED.match(twin):
                table[ord(twin)] = "I" if letter == "l" and twin.isupper() else letter
    return {ord(twin): letter for twin, letter in _BY_EYE.items()} | table


def _plain_letter(found: re.Match[str]) -> str:
    named = _ORNATE_NAME.search(unicodedata.name(found[0], ""))
    return named[1] if named else found[0]


def _in_one_script(text: str) -> tuple[str, int]:
    """Rewrite each word into the one script that can spell it. If both can, the text's main script decides."""
    only_cyrillic = len(_CYRILLIC_LETTER.findall(text.translate(to_latin())))
    only_latin = len(_LATIN_LETTER.findall(text.translate(_TO_CYRILLIC)))
    scripts: list[tuple[Mapping[int, str | int], re.Pattern[str]]]
    scripts = [(to_latin(), _LATIN_WORD), (_TO_CYRILLIC, _CYRILLIC_WORD)]
    if only_cyrillic > only_latin:
        scripts.reverse()
    mixed = 0

    def rewrite(found: re.Match[str]) -> str:
        nonlocal mixed
        word = found[0]
        if _MIXED.search(word):
            mixed += len(word) > 3
        elif only_cyrillic:  # There is real Cyrillic here, so a word in one script is taken as written.
            return word
        return next((spelled for table, pure in scripts if pure.fullmatch(spelled := word.translate(table))), word)

    return _WORD.sub(rewrite, text), mixed
