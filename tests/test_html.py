import pytest

from samples import html
from spamlens.mail import Link
from spamlens.reading import parse


def text(markup):
    return parse(html(markup)).body


@pytest.mark.parametrize(
    "style",
    [
        "display:none",
        "DISPLAY : None !important; display: block",
        "opacity:0",
        "opacity: .0",
        "height:0;overflow:hidden",
        "max-height:0px; overflow:hidden",
        "width:0;overflow:hidden",
        "visibility:hidden",
        "font-size:0",
        "font-size:1px",
        "font:0/0 a",
        "color:transparent",
        "color:rgba(0, 0, 0, 0)",
        "opacity:2%",
        "max-height:0;min-height:0;padding:0;overflow:hidden",
        "position:absolute;left:-9999px",
    ],
)
def test_hidden_text_is_left_out_with_its_children(style):
    hidden = "harmless <p>and <b style='font-size:2em'>more</b></p>"
    assert text(f'<div style="{style}">{hidden}</div>the pitch') == "the pitch"
    assert text(f"<style>/* x */ .a, #b {{{style}}}</style><div class=a>{hidden}</div>the pitch") == "the pitch"


@pytest.mark.parametrize(
    "markup",
    [
        '<td style="font-size:0"><div style="font-size:14px">seen</div></td>',
        '<div style="font-size:0px">gone<table><tr><td><p style="font:400 1rem Arial">seen</table></div>',
        '<style>.col{font-size:medium}</style><div style="font-size:0"><p class=col>seen</div>',
        '<div style="font-size:0"><font size=3>seen</font></div>',
        '<div style="visibility:hidden">gone<b style="visibility:visible">seen</b></div>',
        '<div style="height:0">seen</div>',
        '<div style="overflow:hidden;line-height:0;min-width:0">seen</div>',
        '<div style="opacity:0.9;font-size:0.8em;background-color:transparent">seen</div>',
        '<div style="display:none;display:block">seen</div>',
        '<div hidden style="display:block">seen</div><div hidden>gone</div>',
        "<style>.a{display:none} .a{display:block}</style><p class=a>seen",
        "<style>#b{display:block} .a{display:none}</style><p class=a id=b>seen",
        "<style>.a{display:none}</style><p class=a style='display:inline'>seen",
        "<style>.a{display:block!important}</style><p class=a style='display:none'>seen",
        "<style>@media (max-width:600px){.a{display:none}}</style><p class=a>seen",
        "<style>.a{display:none} @media screen{.a{display:block}}</style><p class=a>seen",
        "<style>p::before, ]bad{display:none}</style><p>seen",
        "<style media=print>p{display:none}</style><p>seen",
        "<style>@media (width<=600px){p{display:none}}</style><p>seen",
        "<style>@media screen, print{i{display:none}}</style><i>gone</i>seen",
        "<style>div:has(p){display:none}</style><div><p>seen",
        '<span style="height:0;overflow:hidden">seen</span>',
        '<div style="height:0;padding-bottom:56%;overflow:hidden">seen</div>',
        '<div style="color:transparent">gone<a href="https://a.example">seen</a></div>',
        '<div style="font-size:0"><table><td>seen</table></div>',
        '<!doctype html><body style="font-size:0"><table><td>gone</table><p style="font-size:9px">seen',
        "<iframe>gone</iframe><noframes>gone</noframes>seen",
        pytest.param("<style>.a{display:none}</style><p class=a>gone</p><!-->seen" + "<i></i>" * 3100, id="many tags"),
        pytest.param("<i></i>" * 3100 + "&#" + "0" * 5000 + "115;een", id="long entity"),
        "<title>gone</title><script>gone</script><!-- gone --><p>seen",
    ],
)
def test_what_a_reader_sees_is_kept(markup):
    assert text(markup) == "seen"


def test_inline_tags_join_and_blocks_separate():
    assert text("<p>V<b>ia</b><!-- x -->g<i style='display:none'>zz</i>ra</p><p>now<br>here<td>x") == "Viagra now herex"
    assert text("<table><tr><td>one<td>two</table>three") == "one two three"


@pytest.mark.parametrize(
    "front",
    ["<style>" + "p{color:red}" * 20_000 + "</style>", "<div>" * 50_000, "<b></b>" * 50_000, "&nbsp;&zwnj;" * 50_000],
    ids=range(4),
)
def test_markup_in_front_does_not_use_up_the_text(front):
    mail = parse(html(front + "<a href='https://evil.top/'>the pitch</a>"))
    assert (mail.body, mail.links[0].host) == ("the pitch", "evil.top")


@pytest.mark.parametrize(
    ("markup", "link"),
    [
        ('<a href=" HTTPS://Shop.Example.com:8443/a">shop</a>', Link("shop.example.com")),
        ('<a href="https://bank.com@evil.top/">x</a>', Link("evil.top")),
        ('<a href="https://evil.top\\@bank.com/">x</a>', Link("evil.top")),
        ('<a href="http://3405803777/">x</a>', Link("203.0.113.1")),
        ('<a href="h\nttps://%65vil.top">x</a>', Link("evil.top")),
        ('<base href="https://evil.top/"><a href="go">x</a>', Link("evil.top")),
        ('<a href="https://evil.top" style="background:red">Pay</a>', Link("evil.top", 2)),
        ('<a href="https://evil.top">https://bank.com/login</a>', Link("evil.top", shown="bank.com")),
        ('<a href="https://google.com/url?q=https%3A%2F%2Fevil.top%2F">x</a>', Link("google.com", onward="evil.top")),
        ('<a href="https://bing.com/ck/a?u=a1aHR0cHM6Ly9ldmlsLnRvcC8&n=1">x</a>', Link("bing.com", onward="evil.top")),
        ('<a href="https://evil.top">bank.com</a>', Link("evil.top", shown="bank.com")),
        ('<base href="https://bank.com/"><a href="//evil.top/x">x</a>', Link("evil.top")),
        ("see “Www.evil.top” now", Link("www.evil.top", 0)),
        ("see www.evil.top.", Link("www.evil.top", 0)),
    ],
)
def test_links_lead_where_a_browser_would_go(markup, link):
    assert parse(html(markup)).links == (link,)


def test_links_that_cannot_be_clicked_do_not_count():
    markup = (
        '<a href="https://a.com"></a><a href="https://b.com" style="display:none">x</a><a href="javascript:go()">x</a>'
    )
    assert parse(html(markup)).links == ()
