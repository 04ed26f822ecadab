import pytest

import spamlens
from samples import html
from spamlens.domains import Tier
from spamlens.reading import parse
from spamlens.signs import NOTES, SIGNS


@pytest.fixture
def signs(classifier):
    def signs(sender, *urls, headers=""):
        markup = "".join(f'<a href="{url}">here</a>' for url in urls)
        found = classifier.inputs.read(parse(html(markup, f"From: {sender}\n{headers}"))).signs
        assert found <= SIGNS.keys() | NOTES.keys()
        return found

    return signs


@pytest.mark.parametrize(
    ("host", "tier"),
    [
        ("mail.paypal.com", Tier.WELL_KNOWN),
        ("github.com", Tier.WELL_KNOWN),
        ("anyone.github.io", Tier.OPEN_HOST),
        ("storage.googleapis.com", Tier.OPEN_HOST),
        ("docs.google.com", Tier.OPEN_HOST),
        ("www.wordpress.com", Tier.WELL_KNOWN),
        ("anyone.wordpress.com", Tier.OPEN_HOST),
        ("gmail.com", Tier.FREE_MAIL),
        ("bit.ly", Tier.SHORTENER),
        ("u1.ct.sendgrid.net", Tier.MAILER),
        ("smallville-no-such.gov.uk", Tier.KNOWN),
        ("paypal.com.kellers-bakery.de", Tier.UNKNOWN),
        ("example.com", Tier.UNKNOWN),
    ],
)
def test_tiers(classifier, host, tier):
    assert classifier.inputs.domains.site(host).tier is tier


@pytest.mark.parametrize(
    "host",
    ["paypa1.com", "secure-paypal.net", "paypal.com.evil.top", "xn--pypal-4ve.com", "rnicrosoft.net", "netflx.org"],
)
def test_lookalikes(classifier, host):
    assert classifier.inputs.domains.site(host).lookalike


@pytest.mark.parametrize("host", ["apple-valley-dental.com", "groups-and-cups.de", "amazon.de", "xn--mller-kva.de"])
def test_honest_names_are_no_lookalikes(classifier, host):
    assert not classifier.inputs.domains.site(host).lookalike


@pytest.mark.parametrize(
    ("sender", "sign"),
    [
        ("PayPal <service@paypal.de>", "NAME_AGREES"),
        ("Instagram <no-reply@facebookmail.com>", "NAME_AGREES"),
        ("Apple Valley Dental <desk@applevalleydental.com>", "NAME_AGREES"),
        ("Hermes <parcels@hermes-couriers-north.co.uk>", "NAME_AGREES"),
        ("楽天市場 <order@rakuten.co.jp>", "NAME_AGREES"),
        ("Ann Lee <ann.lee@gmail.com>", "NAME_IS_USER"),
        ("Chase Miller <chase.miller@gmail.com>", "NAME_IS_USER"),
        ("Google Docs <comments-noreply@docs.google.com>", "FROM_WELL_KNOWN"),
        ("Chase Bank <a@kellers-bakery.de>", "NAME_BORROWS_BRAND"),
        ("PayPal <a@kellers-bakery.de>", "NAME_BORROWS_BRAND"),
        ("РауРаl Support <a@paypal-support.top>", "NAME_BORROWS_BRAND"),
        ("Microsoft <microsoft.help@outlook.com>", "NAME_BORROWS_BRAND"),
        ("楽天カード <a@kellers-bakery.de>", "NAME_BORROWS_BRAND"),
        ('"help@chase.com" <a@kellers-bakery.de>', "NAME_OTHER_ADDRESS"),
        ("Nobody at all", "FROM_MALFORMED"),
    ],
)
def test_names(signs, sender, sign):
    assert sign in signs(sender)


def test_a_name_in_another_script_is_no_sign(signs):
    assert signs("Иван Петров <a@kellers-bakery.de>") == signs("a@kellers-bakery.de")


def test_good_links_do_not_cover_a_bad_one(signs):
    good = ["https://paypal.com/a", "https://facebook.com", "https://apple.com"] * 100
    assert "LINKS_ALL_OWN" in signs("service@paypal.com", *good)
    found = signs("service@paypal.com", *good, "https://kellers-bakery.de/login")
    assert "LINK_UNKNOWN_HOST" in found and "LINKS_ALL_OWN" not in found


def test_redirects_are_judged_by_their_end_and_decoys_by_their_start(signs):
    assert signs("a@paypal.com", "https://google.com/url?q=https://evil.top") >= {"LINK_REDIRECT", "LINK_CHEAP_ENDING"}
    assert "MAIN_LINK_UNKNOWN_HOST" in signs("a@paypal.com", "https://evil.top/?next=https://paypal.com")
    assert "MAIN_LINK_OWN" in signs("a@paypal.com", "https://x.awstrack.me/L0/https:%2F%2Fpaypal.com")


def test_a_free_mailbox_does_not_own_its_providers_links(signs):
    assert "LINKS_SOME_OWN" not in signs("a@gmail.com", "https://gmail.com/")


@pytest.mark.parametrize(
    ("sender", "results", "change"),
    [
        ("paypal.com", ["mx.test; dmarc=pass (p=reject) header.from=paypal.com"], -2),
        ("paypal.com", ["MX.test/Q1;\n\tdkim=pass (2048-bit key) header.d=mail.paypal.com"], -2),
        ("paypal.com", ["mx.test; dmarc=fail header.from=paypal.com"], 2),
        ("paypal.com", ["mx.test; dmarc=fail header.from=paypal.com", "mx.test; dmarc=pass header.from=paypal.com"], 2),
        ("paypal.com", ["mx.test; dkim=none", "mx.test; dkim=pass header.d=paypal.com"], 0),
        ("paypal.com", ["mx.test; dkim=pass header.d=evil.top"], 0),
        ("paypal.com", ['mx.test; dkim=fail reason="x; dkim=pass header.d=paypal.com"'], 0),
        ("paypal.com", ["mx.test.evil.top; dmarc=pass header.from=paypal.com"], 0),
        ("evil.top", ["mx.test; dmarc=pass header.from=evil.top"], 0),
        ("gmail.com", ["mx.test; dmarc=pass header.from=gmail.com"], 0),
    ],
)
def test_authentication_counts_only_from_a_named_verifier(classifier, trusting, sender, results, change):
    plain = f"From: a@{sender}\n\nYour receipt".encode()
    raw = "".join(f"Authentication-Results: {result}\n" for result in results).encode() + plain
    assert classifier.classify(raw) == classifier.classify(plain)
    assert trusting.classify(raw).score == pytest.approx(classifier.classify(plain).score + change, abs=0.011)


@pytest.fixture(scope="module")
def trusting():
    return spamlens.Classifier(authserv_ids=["mx.test"])
