"""Give a text a sender and links, because public mail cannot teach what today's look like.

Public ham has no headers or is twenty years old. The frequencies below are the model's prior about who sends
what. Both labels get every kind of sender at times, so that no single sign decides. By genre, ham comes from a
`person`, or from a `firm`; a firm's `notice` is what phishing copies, and `phishing` is such a copy.
"""

from dataclasses import replace
from random import Random

from spamlens.domains import Domains, Tier
from spamlens.mail import QR_PROMINENCE, Address, Link, Mail

from .names import Names, pick

_ROLES = ("noreply", "no-reply", "info", "news", "support", "service", "hello", "team", "mail", "contact")
_NOBODY = Address("undisclosed-recipients:;")


class Senders:
    """Each method returns the mail with other headers and links. Only the signs are read from it, never the words."""

    def __init__(self, names: Names, domains: Domains) -> None:
        self.names, self.domains = names, domains

    def bare(self, mail: Mail, rng: Random) -> Mail:
        """A sender that says next to nothing, the same for both labels."""
        own = rng.choice(mail.links).host if mail.links and rng.random() < 0.7 else self.names.host(rng, "unknown")
        sender = Address("", rng.choice(_ROLES), own) if rng.random() < 0.85 else None
        return replace(mail, sender=sender, reply_to=None, recipient=None)

    def masked(self, mail: Mail, rng: Random) -> Mail:
        """Old mail with its domains swapped at random. What agreed still agrees, but the tiers tell nothing."""
        swaps: dict[str, str] = {}

        def swap(host: str) -> str:
            site = self.domains.site(host) if host else None
            if not site or site.numeric or site.tier is Tier.FREE_MAIL:
                return host
            if site.domain not in swaps:
                swaps[site.domain] = self.names.host(rng, pick(rng, unknown=66, known=20, well_known=14))
            return swaps[site.domain]

        def readdress(address: Address | None) -> Address | None:
            if not address or not address.domain:
                return address
            old, new = self.domains.site(address.domain).label, swap(address.domain)
            agreed = old and old in address.name.lower().replace(" ", "")
            return Address(new.partition(".")[0] if agreed else address.name, address.user, new)

        links = tuple(Link(swap(k.host), k.prominence, swap(k.onward), swap(k.shown)) for k in mail.links[:40])
        hosts = tuple(map(swap, mail.image_hosts[:5]))
        return replace(
            mail, sender=readdress(mail.sender), reply_to=readdress(mail.reply_to), links=links, image_hosts=hosts
        )

    def person(self, mail: Mail, rng: Random) -> Mail:
        domain = self.names.host(rng, pick(rng, free_mail=42, unknown=33, cheap=3, random=1, known=14, well_known=7))
        name, user = self.names.person(rng)
        name = name if rng.random() < 0.85 else self.names.title(rng)
        sender = Address(
            name * (rng.random() < 0.9), user if rng.random() < 0.95 else self.names.gibberish(rng), domain
        )
        kinds = {"well_known": 34, "known": 20, "own": 16, "unknown": 16, "open_host": 10, "shortener": 3, "cheap": 1}
        count = rng.randint(1, 3) * (rng.random() < (0.9 if mail.links else 0.2))
        links = [Link(self._host(rng, pick(rng, **kinds), domain), rng.randint(0, 1)) for _ in range(count)]
        reply = self._reply(rng, pick(rng, none=92, known=3, unknown=3, free_mail=2))
        return self._finish(mail, rng, sender, reply, links, signed=0.15, pictures=0.05, undisclosed=0.02)

    def firm(self, mail: Mail, rng: Random) -> Mail:
        """A coherent sender, with the mailing services and stray links of real firms."""
        kind = pick(
            rng, well_known=33, known=33, unknown=26, cheap=2, random=1.2, lookalike=0.4, mailer=2, free_mail=1.5,
            shortener=0.3, open_host=0.5,
        )  # fmt: skip
        style = pick(rng, own=76, none=8, person=6, title=7.5, brand=1.5, odd=0.7)
        sender = self._named(rng, style, self.names.host(rng, kind), random_user=0.02)
        home = sender.domain
        if mail.sender and mail.sender.domain and rng.random() < 0.6:
            sender, home = mail.sender, mail.sender.domain
        elif rng.random() < 0.07:  # A domain that only sends mail, which no list of web sites knows.
            name, home = self._famous(rng)
            sender = Address(name, "info", self.names.host(rng, pick(rng, unknown=2, lookalike=1)))
        target = pick(rng, own=68, mailer=18, known=4, well_known=2, unknown=4, open_host=1, shortener=1.2)
        main = Link(self._host(rng, target, home), self._prominence(rng))
        extras = self._extras(
            rng, home, own=0.45, well_known=0.45, known=0.17, mailer=0.1, unknown=0.11, open_host=0.07,
            shortener=0.04, cheap=0.008, lookalike=0.005,
        )  # fmt: skip
        links = [main, main, *extras] * (rng.random() > (0.06 if mail.links else 0.5))
        reply = self._reply(rng, pick(rng, none=92, known=4, unknown=2, mailer=1.5, free_mail=0.5))
        mail = self._finish(mail, rng, sender, reply, links, signed=0.6, pictures=0.7, undisclosed=0.004, hosted=0.55)
        return self._marked(mail, rng, HIDDEN_TEXT=0.08, HTML_ATTACHMENT=0.003, DISGUISED_TEXT=0.002)

    def reputable(self, mail: Mail, rng: Random) -> Mail:
        """A sender on the lists, who links to nothing doubtful."""
        sender = self._named(rng, "own", self.names.host(rng, pick(rng, well_known=1, known=1)), random_user=0)
        main = Link(sender.domain, self._prominence(rng))
        links = [main, main, *self._extras(rng, sender.domain, well_known=0.45, known=0.15, mailer=0.1)]
        return self._finish(mail, rng, sender, None, links, signed=0.6, pictures=0.7, undisclosed=0, hosted=0.55)

    def stranger(self, mail: Mail, rng: Random, twin: bool = False) -> Mail:
        """A spammer's sender. A `twin` always has a link, and something that does not fit."""
        kind = pick(
            rng, unknown=34, cheap=12, random=8, lookalike=4, free_mail=14, known=12, well_known=8, open_host=4,
            numeric=4, mailer=1,
        )  # fmt: skip
        domain = self.names.host(rng, kind)
        style = pick(
            rng, brand=34 if twin else 20, title=32, person=8 if twin else 18, odd=10, address=3, none=3, own=9
        )
        plausible = twin and style in ("own", "none")
        own = kind in ("cheap", "random", "lookalike") or (kind == "unknown" and not plausible)
        target = pick(
            rng, unknown=28, cheap=12, random=4, open_host=18, shortener=12, own=24 * own, numeric=2, lookalike=3,
            redirect=3, mailer=8 * (not plausible), known=5 * (not plausible), well_known=3 * (not plausible),
        )  # fmt: skip
        main = Link(self._host(rng, target, domain), self._prominence(rng))
        if target == "redirect":
            main = main._replace(host=self.names.host(rng, "well_known"), onward=main.host)
        elif rng.random() < 0.05:
            main = main._replace(shown=self.names.host(rng, "well_known"))
        links = [main, main, *self._extras(rng, domain, well_known=0.2, known=0.08, unknown=0.1, open_host=0.03)]
        if not twin and rng.random() < (0.05 if mail.links else 0.85 if mail.sender else 0.5):
            links = []
        sender = self._named(rng, style, domain, random_user=0.15)
        reply = self._reply(rng, pick(rng, none=80, unknown=9, free_mail=9, known=2))
        signed = 0.6 if style == "own" else 0.08
        mail = self._finish(mail, rng, sender, reply, links, signed=signed, pictures=0.5, undisclosed=0.08)
        if rng.random() < 0.06:
            mail = replace(mail, recipient=Address("", "kim", "example.org"), subject=f"{mail.subject} kim@example.org")
        if rng.random() < (0.05 if links else 0.3):
            mail = replace(mail, mailto=(self.names.host(rng, "free_mail"),))
        return self._marked(
            mail, rng, HIDDEN_TEXT=0.1, HTML_ATTACHMENT=0.03, PASSWORD_FORM=0.01, PROGRAM_ATTACHMENT=0.015,
            DISGUISED_TEXT=0.05,
        )  # fmt: skip

    def forged(self, mail: Mail, rng: Random) -> Mail:
        """Spam under a famous From, with the brand's name, pictures and links added around its own link."""
        name, domain = self._famous(rng)
        links = [*mail.links, *self._extras(rng, domain, own=0.55, well_known=0.6)]
        sender = Address(name, rng.choice(_ROLES), domain)
        forged = self._finish(
            mail, rng, sender, mail.reply_to, links, signed=0.5, pictures=0.5, undisclosed=0.03, hosted=0.4
        )
        return replace(forged, marks=mail.marks)

    def _famous(self, rng: Random) -> tuple[str, str]:
        brand = rng.choice(self.names.brands)
        return brand["names"][0].title(), brand["domains"][0]

    def _host(self, rng: Random, kind: str, own: str) -> str:
        return own if kind == "own" else self.names.host(rng, kind)

    def _prominence(self, rng: Random) -> int:
        return rng.choices([0, 1, 2, QR_PROMINENCE], [15, 45, 38, 2])[0]

    def _extras(self, rng: Random, own_domain: str, **chances: float) -> list[Link]:
        kinds = [kind for kind, chance in chances.items() if rng.random() < chance]
        return [link for kind in kinds for link in [Link(self._host(rng, kind, own_domain))] * rng.choice([1, 1, 1, 3])]

    def _reply(self, rng: Random, kind: str) -> Address | None:
        return None if kind == "none" else Address("", "reply", self.names.host(rng, kind))

    def _named(self, rng: Random, style: str, domain: str, random_user: float) -> Address:
        person, user = self.names.person(rng)
        name = {
            "own": domain.partition(".")[0].title() + rng.choice(["", "", " Team", " News"]),
            "person": person,
            "title": self.names.title(rng),
            "brand": self._famous(rng)[0],
            "odd": self.names.title(rng).replace(" ", "_"),
            "address": f"service@{self.names.host(rng, 'well_known')}",
            "none": "",
        }[style]
        if style != "person" or rng.random() < 0.5:
            user = self.names.gibberish(rng) if rng.random() < random_user else rng.choice(_ROLES)
        return Address(name, user, domain)

    def _finish(
        self, mail: Mail, rng: Random, sender: Address, reply: Address | None, links: list[Link], *,
        signed: float, pictures: float, undisclosed: float, hosted: float = 0.12,
    ) -> Mail:  # fmt: skip
        """The chances are those of a signature, remote pictures, no recipient, and pictures on the sender's host."""
        signature = self.domains.site(sender.domain).label * (rng.random() < signed)
        host = "own" if rng.random() < hosted else pick(rng, open_host=35, known=25, well_known=15, unknown=25)
        return replace(
            mail,
            body=f"{mail.body} {signature}",
            sender=sender,
            reply_to=reply,
            recipient=_NOBODY if rng.random() < undisclosed else None,
            links=tuple(links),
            image_hosts=(self._host(rng, host, sender.domain),) if rng.random() < pictures else (),
            marks=frozenset(),
        )

    def _marked(self, mail: Mail, rng: Random, **chances: float) -> Mail:
        return replace(mail, marks=frozenset(mark for mark, chance in chances.items() if rng.random() < chance))
