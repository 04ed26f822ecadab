import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import composed
from spamlens.reading import parse
from spamlens.wording import TABLE_BITS, excerpt, plain_words


def words(text):
    return plain_words(parse(composed("", text)).body)[0].decode()


@pytest.mark.parametrize(
    ("disguised", "plain"),
    [
        ("Yоur РауРаl aссount is lοcked", "your paypal account is locked"),
        ("ver\u200bify pass\u00adword n\u2060ow", "verify password now"),
        ("𝐅𝐫𝐞𝐞 ｍｏｎｅｙ ᴛᴏᴅᴀʏ 🅽🅾🆆", "free money today now"),
        ("F R E E new v.i.a.g.r.a and p-i-l-l-s", "free new viagra and pills"),
        ("f\u0336r\u0336e\u0336e\u0336 gift", "free gift"),
        ("Быcтpый зapaбoтoк в ceти для вас", "быстрый заработок в сети для вас"),
        ("代 开 发|票", "代开发票"),
    ],
)
def test_disguise_is_undone(disguised, plain):
    assert words(disguised) == plain


@pytest.mark.parametrize(
    "text",
    [
        "я купил iphone в сети",
        "schöne grüße",
        "आपका ऑर्डर भेज दिया गया है",
        "καλημέρα σας",
        "ご注文ありがとう",
        "plan a or b",
    ],
)
def test_honest_text_is_left_alone(text):
    assert plain_words(text) == (text.encode(), 0)


@pytest.mark.parametrize("text", ["Hello", "Guten Tag", "привет", "你好", "こんにちは", "नमस्ते", "سلام", "안녕", "สวัสดี"])
def test_the_tokenizer_knows_every_script(classifier, text):
    tokens = classifier.inputs.tokens(plain_words(text)[0].decode())
    assert len(tokens) > 1 and classifier.inputs.tokenizer.unk_id() not in tokens


def test_emoji_are_no_sign_of_spam():
    assert words("See you 🎉 soon ✅⚠️") == "see you soon"


def test_the_pitch_is_found_amid_filler(classifier):
    filler = b"the committee met on tuesday and agreed to move the workshop to the second week of march " * 30
    pitch = b"congratulations you have been selected claim your free reward now click here before it expires"
    assert pitch.decode() in excerpt(b"", filler + pitch + b" " + filler, classifier.inputs.passages)


@given(st.text(), st.text(), st.integers(1, 60))
def test_the_excerpt_is_bounded(subject, body, times):
    subject, body = plain_words(subject * times)[0], plain_words(body * times)[0]
    assert len(excerpt(subject, body, np.ones(1 << TABLE_BITS, np.int8)).encode()) <= min(len(subject + body) + 1, 950)
