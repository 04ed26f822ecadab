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
    """Each method returns the mail with other headers and links. The words stay, bar a signature."""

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
        sender = Address(
            name * (rng.random() < 0.9), user if rng.random() < 0.96 else self.names.gibberish(rng), domain
        )
        kinds = {"well_known": 34, "known": 20, "own": 16, "unknown": 16, "open_host": 10, "shortener": 3, "cheap": 1}
        count = rng.randint(1, 3) * (rng.random() < (0.9 if mail.links else 0.2))
        links = [Link(self._host(rng, pick(rng, **kinds), domain), rng.randint(0, 1)) for _ in range(count)]
        reply = self._reply(rng, pick(rng, none=92, known=3, unknown=3, free_mail=2))
        return self._finish(mail, rng, sender, reply, links, signed=0.15, pictures=0.05, undisclosed=0.02)

    def firm(self, mail: Mail, rng: Random, reputable: bool = False) -> Mail:
        """A coherent sender. A `reputable` one is on the lists, and links to nothing doubtful."""
        if mail.sender and mail.sender.domain and not reputable and rng.random() < 0.65:
            sender = mail.sender
        else:
            small = (
                {}
                if reputable
                else {"unknown": 26, "cheap": 2, "random": 0.5, "lookalike": 0.4, "mailer": 2, "free_mail": 1}
            )
            domain = self.names.host(rng, pick(rng, well_known=34, known=34, **small))
            style = "own" if reputable else pick(rng, own=78, none=8, person=6, title=6.5, brand=1, odd=0.5)
            sender = self._named(rng, style, domain, random_user=0.02)
        others = (
            {}
            if reputable
            else {"mailer": 20, "known": 4, "well_known": 2, "unknown": 3, "open_host": 0.8, "shortener": 0.6}
        )
        main = Link(self._host(rng, pick(rng, own=70, **others), sender.domain), self._prominence(rng))
        extras = {"own": 0.45, "well_known": 0.45, "known": 0.15, "mailer": 0.1}
        if not reputable:
            extras |= {"unknown": 0.09, "open_host": 0.05, "shortener": 0.03, "cheap": 0.006, "lookalike": 0.005}
        links = [main, main, *self._extras(rng, sender.domain, extras)]
        if not reputable and rng.random() < (0.03 if mail.links else 0.5):
            links = []
        reply = self._reply(rng, pick(rng, none=92, known=4, unknown=2, mailer=1.5, free_mail=0.5))
        mail = self._finish(
            mail, rng, sender, reply, links, signed=0.7, pictures=0.7, undisclosed=0.004, own_pictures=0.55
        )
        return self._marked(mail, rng, HIDDEN_TEXT=0.1, HTML_ATTACHMENT=0.003, DISGUISED_TEXT=0.002)

    def stranger(self, mail: Mail, rng: Random, twin: bool = False) -> Mail:
        """A spammer's sender. A `twin` always has a link, and something that does not fit."""
        kind = pick(
            rng, unknown=34, cheap=12, random=8, lookalike=4, free_mail=14, known=12, well_known=7, open_host=4,
            numeric=4, mailer=1,
        )  # fmt: skip
        domain = self.names.host(rng, kind)
        throwaway = kind in ("unknown", "cheap", "random", "lookalike")
        style = pick(
            rng, brand=34 if twin else 22, title=32, person=10 if twin else 18, odd=10, address=3, none=5, own=8
        )
        coherent = style in ("own", "none") and twin and kind == "unknown"
        sender = self._named(rng, style, domain, random_user=0.15)
        target = pick(
            rng, unknown=28, cheap=12, random=4, open_host=18, shortener=12, own=24 * (throwaway and not coherent),
            mailer=4 * (style != "own"), known=4 * (style != "own"), numeric=2, lookalike=3, redirect=3,
        )  # fmt: skip
        main = Link(self._host(rng, target, domain), self._prominence(rng))
        if target == "redirect":
            main = main._replace(host=self.names.host(rng, "well_known"), onward=main.host)
        elif rng.random() < 0.05:
            main = main._replace(shown=self.names.host(rng, "well_known"))
        links = [
            main,
            main,
            *self._extras(rng, domain, {"well_known": 0.2, "known": 0.05, "unknown": 0.1, "open_host": 0.03}),
        ]
        if not twin and rng.random() < (0.03 if mail.links else 0.85 if mail.sender else 0.5):
            links = []
        reply = self._reply(rng, pick(rng, none=80, unknown=9, free_mail=9, known=2))
        mail = self._finish(
            mail, rng, sender, reply, links, signed=0.5 if style == "own" else 0.03, pictures=0.5, undisclosed=0.08
        )
        if rng.random() < 0.06:
            mail = replace(mail, recipient=Address("", "kim", "example.org"), subject=f"{mail.subject} kim@example.org")
        return self._marked(
            mail,
            rng,
            HIDDEN_TEXT=0.12,
            HTML_ATTACHMENT=0.03,
            PASSWORD_FORM=0.01,
            PROGRAM_ATTACHMENT=0.015,
            DISGUISED_TEXT=0.05,
        )

    def forged(self, mail: Mail, rng: Random) -> Mail:
        """Spam under a famous From, with good links added around its own."""
        brand = rng.choice(self.names.brands)
        domain = brand["domains"][0]
        sender = Address(brand["names"][0].title(), rng.choice(_ROLES), domain)
        return replace(
            mail, sender=sender, links=(*mail.links, *self._extras(rng, domain, {"own": 0.7, "well_known": 0.8}))
        )

    def _host(self, rng: Random, kind: str, own: str) -> str:
        return own if kind == "own" else self.names.host(rng, kind)

    def _prominence(self, rng: Random) -> int:
        return rng.choices([0, 1, 2, QR_PROMINENCE], [15, 45, 38, 2])[0]

    def _extras(self, rng: Random, own: str, chances: dict[str, float]) -> list[Link]:
        kinds = [kind for kind, chance in chances.items() if rng.random() < chance]
        return [link for kind in kinds for link in [Link(self._host(rng, kind, own))] * rng.choice([1, 1, 1, 3])]

    def _reply(self, rng: Random, kind: str) -> Address | None:
        return None if kind == "none" else Address("", "reply", self.names.host(rng, kind))

    def _named(self, rng: Random, style: str, domain: str, random_user: float) -> Address:
        person, user = self.names.person(rng)
        name = {
            "own": domain.partition(".")[0].title() + rng.choice(["", "", " Team", " News"]),
            "person": person,
            "title": self.names.title(rng),
            "brand": rng.choice(self.names.brands)["names"][0].title(),
            "odd": self.names.title(rng).replace(" ", "_"),
            "address": f"service@{self.names.host(rng, 'well_known')}",
            "none": "",
        }[style]
        if style != "person" or rng.random() < 0.5:
            user = self.names.gibberish(rng) if rng.random() < random_user else rng.choice(_ROLES)
        return Address(name, user, domain)

    def _finish(
        self, mail: Mail, rng: Random, sender: Address, reply: Address | None, links: list[Link], *,
        signed: float, pictures: float, undisclosed: float, own_pictures: float = 0.12,
    ) -> Mail:  # fmt: skip
        # Every text gains a last word, so that only the sign, and not the word, tells a signature from none.
        signature = sender.domain if rng.random() < signed else self.names.host(rng, "known")
        host = "own" if rng.random() < own_pictures else pick(rng, open_host=35, known=25, well_known=15, unknown=25)
        return replace(
            mail,
            body=f"{mail.body} {self.domains.site(signature).label}" if len(mail.body) > 30 else mail.body,
            sender=sender,
            reply_to=reply,
            recipient=_NOBODY if rng.random() < undisclosed else None,
            links=tuple(links),
            image_hosts=(self._host(rng, host, sender.domain),) if rng.random() < pictures else (),
            marks=frozenset(),
        )

    def _marked(self, mail: Mail, rng: Random, **chances: float) -> Mail:
        return replace(mail, marks=frozenset(mark for mark, chance in chances.items() if rng.random() < chance))
