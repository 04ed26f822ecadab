import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamlens import Envelope, Route, Verdict
from spamlens.limits import Limit
from spamlens.signs import SIGNS
from spamlens_milter import marking, policy
from spamlens_milter.config import Config
from spamlens_milter.identity import fingerprint
from spamlens_milter.policy import Action, Scan


def verdict(score, reasons=()):
    return Verdict(score >= 5, score, Route.TEXT, tuple(reasons), "m-1")


def test_the_headers_of_spam_and_of_ham():
    assert marking.verdict_headers(verdict(9.31, ["A", "B"])) == (
        ("X-Spam", "Yes"),
        ("X-Spam-Flag", "YES"),
        ("X-Spam-Status", "Yes, score=9.31 required=5.00 tests=A,B route=TEXT model=m-1"),
        ("X-Spam-Level", "*********"),
    )
    assert marking.verdict_headers(verdict(-0.0)) == (
        ("X-Spam-Status", "No, score=0.00 required=5.00 tests=none route=TEXT model=m-1"),
        ("X-Spam-Level", ""),
    )


@given(st.integers(-20000, 100000), st.lists(st.sampled_from(list(SIGNS)), max_size=12))
def test_headers_are_short_ascii_lines_that_agree_with_the_score(hundredths, reasons):
    headers = dict(marking.verdict_headers(verdict(hundredths / 100, reasons)))
    assert all(re.fullmatch(r"[ -~]{0,900}", value) and marking.is_ours(name) for name, value in headers.items())
    word, score = re.match(r"(\w+), score=(\S+)", headers["X-Spam-Status"]).groups()
    assert (word == "Yes") == (float(score) >= 5) == ("X-Spam-Flag" in headers)


@pytest.mark.parametrize(
    ("score", "limit", "recipients", "action"),
    [
        (4.99, None, ["kim@example.org"], Action.ACCEPT),
        (99, None, ["kim@example.org"], Action.TAG),
        (9.99, 10, ["kim@example.org"], Action.TAG),
        (10, 10, ["kim@example.org"], Action.REJECT),
        (99, 10, ["kim@example.org", "PostMaster@example.org"], Action.TAG),
        (99, 10, ["postmaster"], Action.TAG),
    ],
)
def test_actions(score, limit, recipients, action):
    assert (
        policy.decide(Scan(verdict(score)), Envelope(recipients=tuple(recipients)), Config(reject_score=limit)).action
        is action
    )


@pytest.mark.parametrize(
    ("client", "trusted"), [("192.0.2.9", True), ("::ffff:192.0.2.9", True), ("::1", False), ("", False)]
)
def test_trusted_networks(client, trusted):
    assert bool(policy.exemption(Envelope(client_ip=client), Config(trusted_networks=["192.0.2.0/24"]))) == trusted


def test_loopback_is_not_trusted_by_default():
    assert policy.exemption(Envelope(client_ip="127.0.0.1"), Config()) is None


DOMAINS = {
    "strict.test": {"spam_score": 4, "quarantine_score": None, "reject_score": 6},
    "Lax.test": {"spam_score": 8, "quarantine_score": None},
    "holding.test": {"reject_score": None},
}


@pytest.mark.parametrize(
    ("domains", "expected"),
    [
        (["other.test"], (5, 7, 12)),
        (["mail.LAX.test"], (8, 12, 12)),
        (["strict.test"], (4, 6, 6)),
        (["strict.test", "lax.test"], (8, 12, 12)),
        (["strict.test", "holding.test"], (5, 7, float("inf"))),
    ],
)
def test_the_most_lenient_recipient_decides(domains, expected):
    config = Config(quarantine_score=7, reject_score=12, domains=DOMAINS)
    assert policy.thresholds(tuple(f"kim@{domain}" for domain in domains), config) == expected


@given(st.lists(st.sampled_from([*DOMAINS, "other.test"]), min_size=1), st.integers(0, 15), st.sampled_from([None, 7]))
def test_no_recipient_is_treated_more_harshly_for_anothers_sake(domains, score, quarantine):
    config, order = Config(quarantine_score=quarantine, reject_score=12, domains=DOMAINS), list(Action)

    def action(*domains):
        return policy.decide(Scan(verdict(score)), Envelope(recipients=tuple(f"a@{d}" for d in domains)), config).action

    assert order.index(action(*domains)) == min(order.index(action(domain)) for domain in domains)
    assert action(*domains) is not Action.QUARANTINE or config.holds_mail


@pytest.mark.parametrize(
    ("settings", "client", "sender", "author", "verified", "reason"),
    [
        ({}, "192.0.2.9", "a@bad.test", "", False, "ALLOW_LIST"),
        ({}, "", "", "Ann@good.test", True, "ALLOW_LIST"),
        ({}, "", "", "x@news.xn--bcher-kva.test", True, "ALLOW_LIST"),
        ({}, "", "", "bob@good.test", True, None),
        ({}, "", "ann@good.test", "ann@good.test", False, None),
        ({}, "", "ann@good.test", "x@other.test", True, None),
        ({"allow_unverified": True}, "", "ann@good.test", "x@bad.test", False, "ALLOW_LIST"),
        ({}, "2001:db8::1", "", "", False, "BLOCK_LIST"),
        ({}, "", "a@mx.bad.test", "", False, "BLOCK_LIST"),
        ({}, "", "", "a@notbad.test", False, None),
    ],
)
def test_lists(settings, client, sender, author, verified, reason):
    config = Config(
        allow=["192.0.2.0/24", "ann@good.test", "*@bücher.test"], block=["bad.test", "2001:db8::/32"], **settings
    )
    decision = policy.decide(
        Scan(verdict(6), address=author, verified=verified), Envelope(sender, client_ip=client), config
    )
    assert decision.verdict.reasons == ((reason,) if reason else ()) and decision.verdict.spam == (
        reason != "ALLOW_LIST"
    )


def test_lists_come_after_refusals_and_before_failures():
    config, client = (
        Config(allow="192.0.2.1", block="192.0.2.2", reject_score=50),
        lambda n: Envelope(client_ip=f"192.0.2.{n}"),
    )
    assert policy.decide(Scan(Limit.DEPTH.verdict("m")), client(1), config).action is Action.REJECT
    assert [policy.decide(None, client(n), config).action for n in (1, 2, 3)] == [
        Action.ACCEPT,
        Action.REJECT,
        Action.ACCEPT,
    ]


def test_the_subject_tag_is_added_once_and_is_not_learned():
    raw = b"From x\nX-Spam: No\nSubject: Hi\n\nSubject: body\n"
    once = marking.marked(raw, [("X-Spam", "Yes")], "[SPAM]")
    assert (
        once
        == b"From x\nX-Spam: Yes\nSubject: [SPAM] Hi\n\nSubject: body\n"
        == marking.marked(once, [("X-Spam", "Yes")], "[SPAM]")
    )
    assert fingerprint(marking.untagged(once, "[SPAM]")) == fingerprint(raw)
