import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamlens import Envelope, Route, Verdict
from spamlens.signs import SIGNS
from spamlens_milter import policy
from spamlens_milter.config import Config
from spamlens_milter.policy import Action


def verdict(score, reasons=()):
    return Verdict(score >= 5, score, Route.TEXT, tuple(reasons), "m-1")


def test_the_headers_of_spam_and_of_ham():
    assert policy.verdict_headers(verdict(9.31, ["A", "B"])) == (
        ("X-Spam", "Yes"),
        ("X-Spam-Flag", "YES"),
        ("X-Spam-Status", "Yes, score=9.31 required=5.00 tests=A,B route=TEXT model=m-1"),
        ("X-Spam-Level", "*********"),
    )
    assert policy.verdict_headers(verdict(-0.0)) == (
        ("X-Spam-Status", "No, score=0.00 required=5.00 tests=none route=TEXT model=m-1"),
        ("X-Spam-Level", ""),
    )


@given(st.integers(-20000, 100000), st.lists(st.sampled_from(list(SIGNS)), max_size=12))
def test_headers_are_short_ascii_lines_that_agree_with_the_score(hundredths, reasons):
    headers = dict(policy.verdict_headers(verdict(hundredths / 100, reasons)))
    assert all(re.fullmatch(r"[ -~]{0,900}", value) and policy.is_ours(name) for name, value in headers.items())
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
        policy.decide(verdict(score), Envelope(recipients=tuple(recipients)), Config(reject_score=limit)).action
        is action
    )


@pytest.mark.parametrize(
    ("client", "trusted"), [("192.0.2.9", True), ("::ffff:192.0.2.9", True), ("::1", False), ("", False)]
)
def test_trusted_networks(client, trusted):
    assert bool(policy.exemption(Envelope(client_ip=client), Config(trusted_networks=["192.0.2.0/24"]))) == trusted


def test_loopback_is_not_trusted_by_default():
    assert policy.exemption(Envelope(client_ip="127.0.0.1"), Config()) is None
