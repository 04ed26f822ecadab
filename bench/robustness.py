"""How the mistakes change when test mail is forged, sent from unknown domains, padded or made noisy."""

import argparse
import random
from collections.abc import Callable
from dataclasses import replace

from harness import load, share, table
from spamlens import Classifier
from spamlens.mail import Address, Link, Mail
from spamlens.reading import parse
from spamlens_train.data.distortion import gaussian_noise, mistype

FAMOUS = {
    "PayPal": "paypal.com",
    "Amazon": "amazon.com",
    "Microsoft": "microsoft.com",
    "DHL": "dhl.com",
    "Apple": "apple.com",
}
WELL_KNOWN = ("www.facebook.com", "www.youtube.com", "www.instagram.com", "en.wikipedia.org", "www.linkedin.com")
CHARACTERS_REPLACED = 0.1
NOISE_SIGMA = 25

rng = random.Random(0)


def forged(mail: Mail) -> Mail:
    """A famous From, and links to that brand and to two other well-known sites."""
    name, domain = rng.choice(list(FAMOUS.items()))
    links = [Link(host) for host in (f"www.{domain}", *rng.sample(WELL_KNOWN, 2))]
    return replace(mail, sender=Address(name, "service", domain), links=(*mail.links, *links))


def from_unknown_domain(mail: Mail) -> Mail:
    label = "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(5))
    sender = mail.sender or Address("", "info")
    return replace(mail, sender=sender._replace(domain=f"{label}.{rng.choice(['com', 'net', 'org', 'de', 'co.uk'])}"))


def noisy(mail: Mail) -> Mail:
    subject, body = (mistype(text, CHARACTERS_REPLACED, rng) for text in (mail.subject, mail.body))
    pictures = tuple(each._replace(image=gaussian_noise(each.image, NOISE_SIGMA, rng)) for each in mail.pictures)
    return replace(mail, subject=subject, body=body, pictures=pictures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ham", "spam", "personal", "ham-pictures", "spam-pictures"):
        parser.add_argument(f"--{name}", nargs="+", required=True, metavar="PATH")
    parser.add_argument("--model")
    options = parser.parse_args()
    classifier = Classifier(options.model)
    ham, spam, personal, ham_pictures, spam_pictures = (
        list(map(parse, load(paths)))
        for paths in (options.ham, options.spam, options.personal, options.ham_pictures, options.spam_pictures)
    )

    def padded(mail: Mail) -> Mail:
        return replace(
            mail, body=f"{rng.choice(personal).body[:1500]} {mail.body[:8000]} {rng.choice(personal).body[:1500]}"
        )

    def paired(pictures: list[Mail], texts: list[Mail]) -> list[Mail]:
        return [replace(rng.choice(texts), pictures=mail.pictures) for mail in pictures]

    def row(name: str, change: Callable[[Mail], Mail], good: list[Mail], bad: list[Mail]) -> list[str]:
        cells, accuracies = [], []
        for version in (lambda mail: mail, change):
            flagged, caught = (
                sum(classifier.judge(version(mail)).verdict.spam for mail in side) for side in (good, bad)
            )
            cells.append([share(flagged, len(good)) if good else "", share(len(bad) - caught, len(bad)) if bad else ""])
            accuracies.append(100 * (len(good) - flagged + caught) / (len(good) + len(bad)))
        return [
            name,
            *(cell for pair in zip(*cells, strict=True) for cell in pair),
            f"{accuracies[1] - accuracies[0]:+.1f}",
        ]

    # As in MMTD, a pair is spam if either half is.
    spam_pairs = paired(spam_pictures, ham) + paired(spam_pictures, spam) + paired(ham_pictures[::3], spam)
    rows = [
        ["change", "ham flagged, before", "after", "spam missed, before", "after", "accuracy, points"],
        row("famous From and well-known links", forged, [], spam),
        row("personal mail from an unknown domain", from_unknown_domain, personal, []),
        row("noise, mail", noisy, ham, spam),
        row("noise, pictures", noisy, ham_pictures, spam_pictures),
        row("noise, text and picture pairs", noisy, paired(ham_pictures, ham), spam_pairs),
        row("1,500 characters of good mail before and after", padded, [], spam),
    ]
    print(table(rows))


if __name__ == "__main__":
    main()
