"""Find the signs of `signs.SIGNS` in a message: whether its sender, its name and its links agree.

From is only a claim, and spam can add any number of good links. What it cannot do is move its own link to a
reputable host, so the signs describe the worst link and the most prominent one, never the average.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from .disguise import undisguise
from .domains import Domains, Site, Tier, looks_random
from .mail import QR_PROMINENCE, Address, Link, Mail

LITTLE_TEXT = 100

_NOBODY = Site("", "", Tier.UNKNOWN)
_PRIVATE = (Tier.WELL_KNOWN, Tier.KNOWN, Tier.UNKNOWN, Tier.MAILER)
_REPUTABLE = (Tier.WELL_KNOWN, Tier.KNOWN, Tier.FREE_MAIL)
_DOUBTFUL = (Tier.UNKNOWN, Tier.OPEN_HOST, Tier.SHORTENER)
_LINK_NAMES = {tier: tier.name for tier in Tier} | {Tier.UNKNOWN: "UNKNOWN_HOST", Tier.FREE_MAIL: "WELL_KNOWN"}
_ODD_NAME = re.compile(r"[^\W_]_[^\W_]|[!*#$%?=^~{}\u2600-\u27bf\U0001f300-\U0001faff]|^[._-]|\d{4}")
_PERSON = re.compile(r"[a-z]+,? (?:[a-z]\.? )?[a-z]+")
_PERSON_BRANDS = re.compile(r"\b(?:chase|norton|schwab|lowe|barclays|marriott|ross?mann|hermes|ing|mcafee)\b")
_NAMED_DOMAIN = re.compile(r"@([a-z0-9.-]+\.[a-z]{2,})")
_LATIN_WORDS = re.compile(r"[a-z0-9]+")


def find_signs(mail: Mail, domains: Domains, disguised: int) -> frozenset[str]:
    """`disguised` counts the words of Subject and body that `undisguise` had to mend."""
    sender = domains.sender(mail.sender.domain) if mail.sender and mail.sender.domain else _NOBODY
    signs = {*mail.marks, *_link_signs(mail, sender, domains), *_picture_signs(mail, sender, domains)}
    if mail.sender:
        signs.update(_sender_signs(mail, mail.sender, sender, domains))
        signs.update(_name_signs(mail.sender, sender, domains))
    if mail.recipient and not mail.recipient.domain:
        signs.add("TO_UNDISCLOSED")
    elif mail.recipient and str(mail.recipient) in mail.subject.lower():
        signs.add("SUBJECT_HAS_RECIPIENT")
    if disguised >= 2:
        signs.add("DISGUISED_TEXT")
    return frozenset(signs)


def same_owner(sender: Site, other: Site) -> bool:
    if sender.tier not in _PRIVATE or not sender.domain:
        return False
    if sender.domain == other.domain or (sender.brand and sender.brand == other.brand):
        return True
    # shop.de and shop.com, or shop.com and shop-mail.com: anyone can register such a name, so both must be known.
    short, long = sorted((sender.label, other.label), key=len)
    return sender.tier in _REPUTABLE and other.tier in _REPUTABLE and len(short) >= 4 and short in long


def _sender_signs(mail: Mail, address: Address, site: Site, domains: Domains) -> Iterator[str]:
    if not address.domain or site.numeric:
        yield "FROM_MALFORMED"
    else:
        yield "FROM_OPEN_HOST" if site.tier is Tier.SHORTENER else f"FROM_{site.tier.name}"
    subject = mail.subject[:200].lower()
    text = f"{subject} {mail.body[:1500]} {mail.body[-1500:]}".lower()
    named = _LATIN_WORDS.findall(site.label)
    yield from _holding(
        FROM_CHEAP_ENDING=site.cheap,
        FROM_RANDOM=site.random,
        FROM_LOOKALIKE=site.lookalike,
        FROM_RANDOM_USER=looks_random(address.user.partition("+")[0]),
        FROM_NAMED_IN_TEXT=site.tier in _PRIVATE
        and len(site.label) >= 3
        and "".join(named) in re.sub(r"https?://\S+|@\S+", "", text).replace(" ", "").replace("-", ""),
        SUBJECT_BORROWS_BRAND=(brands := domains.brands_in(subject))
        and site.brand not in brands
        and brands.isdisjoint(domains.brands_in(address.name[:200].lower())),
        CONTACT_FREE_MAIL=any(
            d not in (address.domain, mail.recipient and mail.recipient.domain)
            and domains.site(d).tier is Tier.FREE_MAIL
            for d in mail.mailto[:20]
        ),
    )
    if mail.reply_to and mail.reply_to.domain and mail.reply_to[1:] != address[1:]:
        reply = domains.site(mail.reply_to.domain)
        if reply.tier is Tier.FREE_MAIL:
            yield "REPLY_FREE_MAIL"
        elif not same_owner(site, reply):
            yield "REPLY_ELSEWHERE"


def _name_signs(address: Address, site: Site, domains: Domains) -> Iterator[str]:
    name, disguised = undisguise(address.name[:200])
    name = name.lower()
    if not name or name == str(address):
        return
    shown = _NAMED_DOMAIN.search(name)
    yield from _holding(
        NAME_ODD=disguised or _ODD_NAME.search(name),
        NAME_OTHER_ADDRESS=shown and domains.site(shown[1]).domain != site.domain,
    )
    brands = domains.brands_in(name)
    if _PERSON.fullmatch(name) and domains.common_words.isdisjoint(_PERSON_BRANDS.sub("", name).split()):
        brands = domains.brands_in(_PERSON_BRANDS.sub("", name)) | brands & {site.brand}
    words = _LATIN_WORDS.findall(unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode())
    telling = [
        word for word in words if len(word) >= 3 and (word not in domains.common_words or domains.is_brand(word))
    ]
    label = site.label.replace("-", "")
    agrees = (
        site.tier is not Tier.FREE_MAIL
        and len(label) >= 2
        and (
            label in words
            or (len(label) >= 4 and label in "".join(words))
            or (len(words) >= 3 and label.startswith("".join(word[0] for word in words)))
            or any(word in label for word in telling)
        )
    )
    if site.brand in brands and site.tier is not Tier.FREE_MAIL:
        yield "NAME_AGREES"
    elif brands and not (agrees and not site.lookalike):
        yield "NAME_BORROWS_BRAND"
    elif agrees:
        yield "NAME_AGREES"
    elif any(word in address.user for word in telling):
        yield "NAME_IS_USER"
    elif words:  # A name in another script can neither agree nor differ.
        yield "NAME_DIFFERS"


def _destination(link: Link, sender: Site, domains: Domains) -> tuple[Site, bool]:
    """Where a link ends, and whether a reputable host lends its name to the way there."""
    site = domains.site(link.host)
    if not link.onward or site.tier in _DOUBTFUL:  # A doubtful host may carry any address as a decoy.
        return site, False
    onward = domains.site(link.onward)
    if onward.tier in _DOUBTFUL and not same_owner(sender, onward):
        return onward, site.tier is not Tier.MAILER
    return onward if site.tier is Tier.MAILER else site, False


def _leads_somewhere(link: Link, domains: Domains) -> bool:
    return not domains.site(link.host).numeric or link.host[-1] in "0123456789]"


def _is_named(site: Site, sender: Address | None, domains: Domains) -> bool:
    name = sender.name[:200].lower() if sender else ""
    return site.brand in domains.brands_in(name) or (len(site.label) >= 4 and site.label in name.replace(" ", ""))


def _link_signs(mail: Mail, sender: Site, domains: Domains) -> Iterator[str]:
    links = {link: times for link, times in Counter(mail.links).items() if _leads_somewhere(link, domains)}
    if not links:
        yield "NO_LINKS"
        return
    sites: dict[str, Site] = {}
    prominence: dict[str, int] = {}
    count: Counter[str] = Counter()
    for link, times in links.items():
        site, redirected = _destination(link, sender, domains)
        sites[site.domain] = site
        prominence[site.domain] = max(link.prominence, prominence.get(site.domain, 0))
        count[site.domain] += times
        if link.prominence == QR_PROMINENCE:
            yield "QR_LINK"
        if redirected:
            yield "LINK_REDIRECT"
        if link.shown and site.tier in _DOUBTFUL and not same_owner(sender, site):
            yield from _holding(LINK_MISLEADING=domains.site(link.shown).tier in _REPUTABLE)
    kinds = {domain: "OWN" if same_owner(sender, site) else _LINK_NAMES[site.tier] for domain, site in sites.items()}
    # Links to well-known third parties cost a spammer nothing, so they lead only when there are no others.
    main = max(sites, key=lambda domain: (kinds[domain] != "WELL_KNOWN", prominence[domain], count[domain]))
    present = set(kinds.values())
    yield f"MAIN_LINK_{kinds[main]}"
    yield from (f"LINK_{kind}" for kind in present - {"OWN", "WELL_KNOWN"})
    yield from _holding(
        MAIN_LINK_NAMED=kinds[main] in ("WELL_KNOWN", "KNOWN") and _is_named(sites[main], mail.sender, domains),
        LINKS_SOME_OWN="OWN" in present,
        LINKS_ALL_OWN="OWN" in present and present <= {"OWN", "WELL_KNOWN"},
        LINK_NUMERIC=any(site.numeric for site in sites.values()),
        LINK_CHEAP_ENDING=any(site.cheap for site in sites.values()),
        LINK_RANDOM=any(site.random for site in sites.values()),
        LINK_LOOKALIKE=any(site.lookalike for site in sites.values()),
    )


def _picture_signs(mail: Mail, sender: Site, domains: Domains) -> Iterator[str]:
    if sites := [domains.site(host) for host in mail.image_hosts[:50]]:
        yield from _holding(
            PICTURES_OWN_HOST=any(same_owner(sender, site) for site in sites),
            PICTURES_OPEN_HOST=all(site.tier in (Tier.OPEN_HOST, Tier.SHORTENER) or site.numeric for site in sites),
            PICTURES_FOR_TEXT=len(mail.body) < LITTLE_TEXT,
        )


def _holding(**conditions: object) -> Iterator[str]:
    return (name for name, holds in conditions.items() if holds)
