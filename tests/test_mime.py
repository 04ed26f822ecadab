import base64
import quopri

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import HAM, SPAM, composed, encoded, html, multipart, nested, part, photo
from spamlens.limits import MAX_BYTES, Limit
from spamlens.mail import Address
from spamlens.reading import parse, parse_plainly

TEXTS = {
    "Příliš žluťoučký kůň úpěl ďábelské ódy": ["iso-8859-2", "windows-1250"],
    "Ваш заказ отправлен и прибудет завтра": ["koi8-r", "windows-1251", "iso-8859-5"],
    "ご注文の商品を本日発送いたしました": ["shift_jis", "euc-jp", "iso-2022-jp"],
    "您的订单已经发货，请注意查收": ["gb2312", "gbk", "gb18030"],
    "Grüße für 5 € aus Köln": ["iso-8859-15", "windows-1252"],
}


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("transfer", ["8bit", "base64", "quoted-printable"])
def test_same_text_in_any_charset_encoding_and_line_end(transfer, line_end):
    encode = {"8bit": bytes, "base64": base64.encodebytes, "quoted-printable": quopri.encodestring}[transfer]
    for text, charsets in TEXTS.items():
        for charset in [*charsets, "utf-8", "utf-7", *(["utf-16", "utf-32"] if transfer == "base64" else [])]:
            subject = f"=?{charset}?B?{base64.b64encode(text.encode(charset)).decode()}?="
            head = f"Subject: {subject}\nContent-Type: text/plain;\n charset={charset}\n"
            raw = f"{head}Content-Transfer-Encoding: {transfer}\n\n".encode() + encode(
                f"{text}\n{text}".encode(charset)
            )
            mail = parse(raw.replace(b"\n", line_end))
            assert (mail.subject, mail.body) == (text, f"{text} {text}"), charset


@pytest.mark.parametrize(
    "charset", ["hex", "punycode", "idna", "undefined", "cp037", "no-such", "us-ascii", '"', "rot13"]
)
def test_a_charset_that_no_client_knows_loses_no_text(charset):
    assert parse(f"Content-Type: text/plain; charset={charset}\n\nschöne Grüße".encode()).body == "schöne Grüße"


def test_a_part_without_a_charset_takes_its_parents():
    raw = b"Content-Type: multipart/mixed; boundary=x; charset=iso-2022-jp\n\n--x\n\n" + "ご注文".encode("iso-2022-jp")
    assert parse(raw).body == "ご注文"


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("gb2312", "gbk", "您好喆"),
        ("shift_jis", "cp932", "ご注文①"),
        ("iso-8859-1", "cp1252", "5 € œuf"),
        ("windows-874", "cp874", "สวัสดี"),
    ],
)
def test_a_declared_charset_is_read_as_clients_read_it(label, codec, text):
    assert parse(
        f"Content-Type: text/plain; charset={label}\n\n".encode() + text.encode(codec) + b" \x81"
    ).body.startswith(text)


@pytest.mark.parametrize("start", ["<!-- ", "<html><!-- ", "GIF89a ", "%PDF- "])
def test_a_body_is_not_lost_for_starting_like_a_file(start):
    assert parse(f"\n{start}the pitch".encode()).body == f"{start}the pitch"


def test_a_whole_page_that_is_labelled_plain_gives_its_words():
    assert parse(b"\n<html><style>p{color:red}</style>" + b"<p></p>" * 20 + b"the pitch").body == "the pitch"


def test_one_bad_byte_does_not_garble_utf8():
    assert parse(composed("", "Ваш заказ").rstrip() + b"\xff").body == "Ваш заказ\ufffd"


def test_unclosed_nested_multiparts_are_read_to_the_end():
    assert parse(nested(5)).body == "the innermost text"


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("multipart/mixed", "--x\nContent-Type: text/plain\n\nthe pitch\n--x--\n"),
        ("multipart/mixed", "the pitch"),
        ("multipart/mixed; boundary=other", "--x\nContent-Type: text/html\n\n<b>the pitch</b>\n--x--\n"),
        ("multipart/mixed; boundary=x", "the pitch\n--x--\n"),
        ("multipart/mixed; boundary=x", "the pitch\n--x\n\n--x--\n"),
        ("multipart/mixed; boundary=x", "--x \t\n\nthe pitch\n--x-- \n"),
        ("multipart/mixed; boundary=x", "--x\nthe pitch\n--x--"),
        ("multipart/mixed; boundary=x", "--x\n\n--x--\n--x\n\nthe pitch"),
        ("multipart/mixed; boundary=x", "--x\nstray line\nContent-Transfer-Encoding: base64\n\ndGhlIHBpdGNo\n--x--"),
        ('multipart/mixed; boundary="a;b (c) .*"', "--a;b (c) .*\n\nthe pitch\n--a;b (c) .*--\n"),
        ('multipart/mixed; boundary=""', "--\n\nthe pitch\n----\n"),
        ('multipart/mixed; boundary="x', "--x\n\nthe pitch\n--x--\n"),
        ("multipart/mixed; boundary*0=a; boundary*1=b", "--ab\n\nthe pitch\n--ab--\n"),
        ("multipart/mixed; boundary=x", "--x\nContent-Type: multipart/mixed; boundary=x\n\n--x\n\nthe pitch\n--x--"),
        (
            "multipart/mixed; boundary=x",
            "--x\nContent-Type: multipart/mixed; boundary=xy\n\n--xy\n\nthe pitch\n--xy--\n--x--",
        ),
    ],
)
def test_odd_boundaries_lose_no_text(content_type, body):
    assert parse(f"Content-Type: {content_type}\n\n{body}".encode()).body.removesuffix(" --x--") == "the pitch"


@pytest.mark.parametrize("label", ["base64 ", " BASE64\t", '"base64"', "base64 (really)", "base64;"])
@pytest.mark.parametrize("data", ["YnV5IG5vdyE=", "Yg==dXk=IG5vdyE=", "Yg==\ndXkgbm93IQ", "Yn*V5 IG\n5v!dyE"])
def test_base64_is_decoded_whole(label, data):
    assert parse(f"Content-Transfer-Encoding: {label}\n\n{data}\n".encode()).body == "buy now!"


@pytest.mark.parametrize(
    "header",
    [
        b"Content-Type: text/plain; name*",
        b"Content-Type: text/plain; name*0*=utf-8''%; name*=x; charset*=''",
        b"Content-Type: ",
        b"To: (c):",
        b"To: a\nX-Odd \t\xe9 name: value\n folded",
        b"Message-ID: <[a@b]>",
        b'From: <@>, "\\',
        b"From: " + b"(" * 5000,
        b"Subject: =?utf-8?b?A?= =?\xff?q?=?= =?utf-8?q?=F?=",
        b"Content-Type: text/plain" + b";" * 25000,
    ],
    ids=lambda header: ascii(header[:30]),
)
def test_broken_headers_leave_the_body_readable(header):
    assert parse(header + b"\n\nthe body").body == "the body"


def test_raw_latin2_subject_is_read():
    assert "wa" in parse("Subject: Zażółć gęślą jaźń, ważna wiadomość\n\n".encode("iso-8859-2")).subject


def test_a_character_may_be_cut_between_encoded_words():
    assert (
        parse(b"Subject: =?utf-8?q?Gr=C3?=\n =?UTF-8?b?vMOfZQ==?= aus =?latin1?q?K=F6ln?=\n\n").subject
        == "Grüße aus Köln"
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Ann Lee <Ann@Example.COM>", ("Ann Lee", "ann", "example.com")),
        ("ann@example.com (Ann Lee)", ("Ann Lee", "ann", "example.com")),
        ('"Lee, Ann" <ann@example.com>, bob@example.net', ("Lee, Ann", "ann", "example.com")),
        ('"help@bank.com <help@bank.com>" <x@evil.top>', ("help@bank.com <help@bank.com", "x", "evil.top")),
        ("help@bank.com <x@evil.top>", ("help@bank.com", "x", "evil.top")),
        ("=?utf-8?q?Bank_=3Chelp=40bank.com=3E?=", ("Bank <help@bank.com", "", "")),
        ("x@evil.top (Bank <help@bank.com>)", ("Bank <help@bank.com", "x", "evil.top")),
        ("=?utf-8?q?<help@bank.com>?= <x@evil.top>", ("help@bank.com", "x", "evil.top")),
        ("<x@bank.com/.evil.top>", ("x@bank.com/.evil.top", "", "")),
        ("Jürgen <j@müller.de>", ("Jürgen", "j", "xn--mller-kva.de")),
    ],
)
def test_sender(value, expected):
    assert parse(f"From: {value}\n\n".encode()).sender == Address(*expected)


def test_the_html_alternative_is_read_and_the_plain_one_is_not():
    assert parse(multipart(b"\nharmless", html("<p>the pitch"), kind="alternative")).body == "the pitch"
    assert parse(multipart(html("<p>the pitch"), b"\nharmless", kind="alternative")).body == "the pitch"
    assert parse(multipart(b"\nharmless", html("<img src=https://evil.top/a>"), kind="alternative")).body == ""
    assert (
        parse(multipart(b"\nthe pitch", b"Content-Type: text/x-a\n\nharmless", kind="alternative")).body == "the pitch"
    )
    assert parse(multipart(b"\nonly this", html("<p> </p>"), kind="alternative")).body == "only this"


@pytest.mark.parametrize(
    "attachment",
    [
        b"Content-Type: message/rfc822\n\n" + SPAM,
        part(SPAM, "message/rfc822"),
        part(SPAM, "application/x-any", "a.eml"),
    ],
    ids=["inline", "base64", "by name"],
)
def test_forwarded_messages_are_read(attachment):
    mail = parse(multipart(b"\nSee this.", attachment))
    assert mail.body.startswith("See this. Your account has been suspended! Dear customer")
    assert [link.host for link in mail.links] == ["secure-login.xkqzvbtw.icu"]


@pytest.mark.parametrize(
    ("content_type", "name", "start"),
    [
        ("application/octet-stream", "a.HTM", ""),
        ("image/png", "a.png", "<!DOCTYPE html>"),
        ("text/plain", "a.txt", "<html>"),
    ],
)
def test_html_attachments_are_read_whatever_they_claim(content_type, name, start):
    mail = parse(multipart(part(f"{start}<p>Sign in<input type=password>".encode(), content_type, name)))
    assert (mail.body, mail.marks) == ("Sign in", {"HTML_ATTACHMENT", "PASSWORD_FORM"})


@pytest.mark.parametrize("padding", [" \n", "\u200b\u00a0", "=-", ". "])
def test_padding_does_not_use_up_the_text(padding):
    body = parse(composed("", f"{padding * 100_000}the pitch{padding * 100_000}", cte="base64")).body
    assert "the pitch" in body and len(body) < 30


def test_a_long_text_keeps_its_start_and_its_end():
    body = parse(b"\nfirst " + b"filler " * 100_000 + b"last").body
    assert body.startswith("first") and body.endswith("last") and len(body) < 12_100


@pytest.mark.parametrize("read", [parse, parse_plainly])
def test_limits_are_exact(read):
    assert read(nested(50)).body == "the innermost text"
    assert read(nested(51)).limit is read(nested(5000)).limit is Limit.DEPTH
    assert read(b"Content-Type: message/rfc822\n\n" * 5000).limit is Limit.DEPTH
    assert read(multipart(*[b"\nx"] * 1000)).limit is None
    assert read(multipart(*[b"\nx"] * 1001)).limit is Limit.PARTS
    assert read(b"A: b\n" * 1000 + b"\nx").limit is None
    assert read(b"A: b\n" * 1001 + b"\nx").limit is Limit.HEADERS
    assert read(bytes(MAX_BYTES + 1)).limit is Limit.SIZE


def test_the_plain_reading_has_text_and_links_but_no_pictures():
    mail = parse_plainly(multipart(SPAM, part(encoded(photo()), "image/png")))
    assert mail.body.startswith("Dear customer") and mail.links[0].host.endswith(".icu") and not mail.pictures


SEEDS = [
    HAM,
    SPAM,
    nested(3),
    multipart(HAM, SPAM, part(encoded(photo(size=(40, 40))), "image/png"), kind="alternative"),
]
PIECES = [b"\n", b"\r", b"\0", b"--", b'"', b"=?", b"?=", b"<", b">", b";", b"*", b"\xff", b"@", b"+2AA-", b"&#xd800;"]
PIECES += [
    b"Content-Type: multipart/mixed\n",
    b"; charset=utf-7",
    b"\nContent-Transfer-Encoding: base64\n",
    b"http://[",
]


@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 30), st.sampled_from(PIECES) | st.binary())),
)
def test_any_damaged_message_gets_a_finite_score(classifier, raw, edits):
    for at, length, piece in edits:
        raw = raw[: at % len(raw)] + piece + raw[at % len(raw) + length :] or b"x"
    verdict = classifier.classify(raw)
    assert abs(verdict.score) < 100 and verdict.spam == (verdict.score >= 5)
    assert parse_plainly(raw).limit is None


@given(
    st.lists(st.text(st.characters(categories=["Ll", "Lu", "Nd"]), min_size=1), min_size=1),
    st.sampled_from(["8bit", "base64", "quoted-printable"]),
)
def test_any_words_survive_the_standard_librarys_encoding(words, transfer):
    assert parse(composed("x", "\n".join(words), cte=transfer)).body == " ".join(words)
