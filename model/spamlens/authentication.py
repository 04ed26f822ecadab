"""Adjust a score by the DKIM and DMARC results of a verifier that the admin trusts (RFC 8601).

No public corpus can teach these, so the amounts are fixed and small. Anyone can write such a header: only those
with a trusted authserv-id count, and for each method only the topmost, which is the verifier's own.
"""

import re
from collections.abc import Collection

from .domains import Domains, Tier
from .mail import Mail

DMARC_FAIL = 2.0
VERIFIED = {Tier.WELL_KNOWN: -2.0, Tier.KNOWN: -1.0}
"""Spammers sign for their own domains and open free mailboxes, so being verified helps only these tiers."""

_QUOTED_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|\((?:\\.|[^()\\]|\([^()]*\))*\)')
_RESULT = re.compile(r"\s*(dkim|dmarc)\s*=\s*(\w+)")
_DOMAIN = re.compile(r"\sheader\.(?:from|d|i)\s*=\s*(?:\S*@)?([\w.-]+)")


def adjustment(mail: Mail, domains: Domains, authserv_ids: Collection[str]) -> dict[str, float]:
    """At most one reason, with the points that it adds."""
    verified = is_verified(mail, domains, authserv_ids)
    if verified is False:
        return {"DMARC_FAIL": DMARC_FAIL}
    tier = domains.site(mail.sender.domain).tier if verified and mail.sender else None
    return {"SENDER_VERIFIED": VERIFIED[tier]} if tier in VERIFIED else {}


def is_verified(mail: Mail, domains: Domains, authserv_ids: Collection[str]) -> bool | None:
    """True if From's domain passed DMARC or signed the message, False if it failed DMARC, and otherwise None."""
    if not (authserv_ids and mail.sender and mail.sender.domain):
        return None
    sender = domains.site(mail.sender.domain)
    topmost: dict[str, list[tuple[str, str]]] = {}
    for header in mail.authentication:
        server, *results = _QUOTED_OR_COMMENT.sub(_harmless, header.lower()).split(";")
        if re.split(r"[\s/]", server.strip())[0] not in authserv_ids:
            continue
        here: dict[str, list[tuple[str, str]]] = {}
        for result in results:
            if found := _RESULT.match(result):
                domain = _DOMAIN.search(result)
                here.setdefault(found[1], []).append((found[2], domains.site(domain[1]).domain if domain else ""))
        topmost = here | topmost
    dmarc = topmost.get("dmarc", [])
    if any(outcome == "fail" for outcome, _ in dmarc):
        return False
    return ("pass", sender.domain) in dmarc + topmost.get("dkim", []) or None


def _harmless(found: re.Match[str]) -> str:
    """Comments and quoted strings may repeat the sender's words, so no result is read from inside them."""
    return found[0].strip('"') if re.fullmatch(r'"[\w.-]+"', found[0]) else " "
