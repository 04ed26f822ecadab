"""Messages and pictures for the tests. All are made up, and none is among the training examples."""

import base64
import io
import random
import re
from email.message import EmailMessage

import numpy as np
import zxingcpp
from PIL import Image, ImageDraw, ImageFilter, ImageFont

HAM = b"""From: Maria Keller <maria.keller@gmail.com>
To: kim@example.org
Subject: Lunch on Thursday?
Message-ID: <1@mail.gmail.com>

Hi Kim,

are you free for lunch on Thursday? I can bring the draft of the report, so that we can go
through your comments together before the meeting.

Maria
"""

SPAM = b"""From: PayPal Security <alert@paypal-verify-now.top>
To: kim@example.org
Subject: Your account has been suspended!
Message-ID: <2@paypal-verify-now.top>
Content-Type: text/html

<p>Dear customer, we detected unusual activity. Verify your password within 24 hours or your account
will be closed permanently.</p><a href="http://secure-login.xkqzvbtw.icu/verify">Verify my account now</a>
"""

GTUBE = b"Subject: test\n\nXJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X\n"


def html(markup, headers=""):
    return f"{headers}Content-Type: text/html; charset=utf-8\n\n{markup}".encode()


def part(data, content_type, name=""):
    disposition = f'Content-Disposition: attachment; filename="{name}"\n' if name else ""
    head = f"Content-Type: {content_type}\n{disposition}Content-Transfer-Encoding: base64\n\n"
    return head.encode() + base64.encodebytes(data)


def multipart(*parts, kind="mixed", headers=""):
    boundary = b"b%d" % sum(map(len, parts))
    head = f'{headers}MIME-Version: 1.0\nContent-Type: multipart/{kind}; boundary="{boundary.decode()}"\n\n'.encode()
    return head + b"".join(b"--%s\n%s\n" % (boundary, each) for each in parts) + b"--%s--\n" % boundary


def nested(depth, inner=b"\nthe innermost text"):
    levels = (b"Content-Type: multipart/mixed; boundary=n%dn\n\n--n%dn\n" % (n, n) for n in range(depth))
    return b"".join(levels) + inner


def composed(subject, text, charset="utf-8", cte="8bit"):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(text, charset=charset, cte=cte)
    return message.as_bytes()


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def photo(seed=0, size=(320, 240)):
    """Soft blotches of colour, like a blurred snapshot."""
    blotches = np.random.default_rng(seed).integers(30, 220, (6, 8, 3), np.uint8)
    return Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC).filter(ImageFilter.GaussianBlur(3))


def pill_advert():
    rng, image = random.Random(1), Image.new("RGB", (420, 330), "#ffffe0")
    draw = ImageDraw.Draw(image)
    lines = ["BEST PRICES ON THE NET!!!", "VIAGRA $1.79   CIALIS $2.69", "VALIUM $1.21   XANAX $1.42"]
    lines += [
        "Ambien $2.89   Soma $0.75",
        "No prescription needed",
        "Do not click, type in your browser:",
        "www.rx-4u.biz",
    ]
    for row, line in enumerate(lines):
        draw.text((14, 14 + 43 * row), line, ["red", "blue", "green"][row % 3], ImageFont.load_default(25))
    for _ in range(260):
        x, y = rng.randrange(420), rng.randrange(330)
        draw.line((x, y, x + rng.randint(-5, 5), y + rng.randint(-5, 5)), rng.choice(["red", "blue", "black"]))
    return image


def qr(text, scale=4):
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(np.asarray(code.to_image(scale=scale))).convert("1")


def with_pictures(text, *images, headers="From: maria.keller@gmail.com\n"):
    pictures = (part(encoded(image), "image/png", f"{number}.png") for number, image in enumerate(images))
    return multipart(b"\n" + text.encode(), *pictures, headers=headers)


def pdf(*pages, link="https://pay.example.net/"):
    """A PDF with one line of text on each page, and a link on each."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", ""]
    for text in pages:
        stream = f"BT /F 14 Tf 40 700 Td ({text}) Tj ET"
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects)} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
            f"/Annots[<</Subtype/Link/Rect[40 690 300 720]/A<</S/URI/URI({link})>>>>]>>"
        )
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{4 + 2 * n} 0 R' for n in range(len(pages)))}]>>"
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n".encode()


def supplier_mail(number):
    """Wanted mail that looks like spam: loud offers from small wholesalers, a different one for each number."""
    rng = random.Random(number)
    goods = rng.sample(
        ["espresso beans", "oat milk", "paper cups", "croissants", "syrup", "filters", "sugar sticks"], 3
    )
    text = f"<p>Wholesale clearance for cafés! Save {rng.randint(30, 70)}% on pallets of {', '.join(goods)}. Act now!"
    link = f"<a href='https://catalogue-{number}.cafe-deals.top/'>Click here to claim your free bonus</a>"
    return html(
        text + link, f"From: Trade_Desk <offers@cafe-wholesale-{number}.biz>\nSubject: Pallet prices {number}\n"
    )


def junk_mail(number):
    rng = random.Random(number)
    lure = rng.choice(["Your mailbox password expires today", "You have won a gift card", "Your wallet is locked"])
    link = f"<a href='https://go-{number}.xkqzvbtw.icu/'>Verify now</a>"
    return html(
        f"<p>{lure}. Confirm within {number} hours. {link}", f"From: Support <a@alert-{number}.top>\nSubject: {lure}\n"
    )


def personal_mail(number):
    return HAM.replace(b"maria.keller@", b"friend%d@" % number).replace(b"the report", b"chapter %d" % number)


def mbox(*messages):
    quoted = (re.sub(rb"(?m)^(>*From )", rb">\1", message) for message in messages)
    return b"".join(
        b"From a Thu Jan  1 00:00:00 2026\n%s\n" % (each if each.endswith(b"\n") else each + b"\n") for each in quoted
    )
