import base64
import struct
import zlib

import pytest
from PIL import Image

from samples import encoded, html, multipart, part, pdf, photo, pill_advert, qr, with_pictures
from spamlens.mail import QR_PROMINENCE, Link
from spamlens.reading import parse
from spamlens.reading.pictures import MAX_PICTURES


def pictures(data, content_type="image/png"):
    return parse(part(data, content_type)).pictures


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF"])
@pytest.mark.parametrize("claim", ["image/png", "application/octet-stream", "text/plain"])
def test_the_real_format_counts_and_not_the_claim(kind, claim):
    (picture,) = pictures(encoded(photo(), kind), claim)
    assert (picture.width, picture.height, picture.image.mode, picture.image.size) == (320, 240, "RGB", (256, 192))


def test_cid_and_data_images_are_read():
    data = base64.b64encode(encoded(photo(1, (100, 80)))).decode()
    markup = html(f'<img src="cid:a"><img src="data:image/gif;base64,{data}"><img src="https://cdn.example.com/x">')
    mail = parse(multipart(markup, b"Content-ID: <a>\n" + part(encoded(photo()), "image/png"), kind="related"))
    assert [picture.width for picture in mail.pictures] == [320, 100]
    assert mail.image_hosts == ("cdn.example.com",)


@pytest.mark.parametrize("durations", [[20, 5000, 20], [100, 100, 100]])
def test_a_later_frame_of_an_animation_is_read(durations):
    advert = pill_advert()
    first, last = Image.new("RGB", advert.size, "white"), Image.new("RGB", advert.size, "#eee")
    gif = encoded(first, "GIF", save_all=True, append_images=[advert, last], duration=durations)
    assert max(picture.image.entropy() for picture in pictures(gif)) > 3


@pytest.mark.parametrize(("ink", "ground"), [((0, 0, 0), (255, 255, 255)), ((255, 255, 255), (51, 51, 51))])
def test_a_drawing_made_of_transparency_alone_is_visible(ink, ground):
    image = Image.new("RGBA", (200, 200), (*ink, 0))
    image.paste((*ink, 255), (50, 50, 150, 150))
    (picture,) = pictures(encoded(image, compress_level=0))
    assert (picture.image.getpixel((100, 100)), picture.image.getpixel((5, 5))) == (ink, ground)


@pytest.mark.parametrize("scale", [1, 2, 8, 60])
def test_qr_codes_are_links_in_pictures_of_any_size(scale):
    assert parse(with_pictures("", qr("HTTPS://Evil.top/x", scale))).links == (Link("evil.top", QR_PROMINENCE),)


def test_the_largest_pictures_are_kept_and_copies_count_once():
    mail = parse(with_pictures("", *(photo(n, (100 + n, 100)) for n in range(12)), photo(11, (111, 100))))
    assert [picture.width for picture in mail.pictures] == list(range(111, 111 - MAX_PICTURES, -1))


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_small_file_of_huge_size_is_passed_over(side):
    png = encoded(photo())
    header = b"IHDR" + struct.pack("!II", side, side) + png[24:29]
    bomb = png[:12] + header + struct.pack("!I", zlib.crc32(header)) + png[33:]
    mail = parse(multipart(b"\nthe text", part(bomb, "image/png"), part(png, "image/png")))
    assert (mail.body, len(mail.pictures), mail.marks) == ("the text", 1, {"PICTURE_UNREAD"})


def test_a_cut_off_picture_is_read_as_far_as_it_goes():
    assert len(pictures(encoded(photo(), "JPEG")[:2500])) == 1


def test_the_first_page_of_a_pdf_gives_text_links_and_a_picture():
    mail = parse(part(pdf("Invoice overdue", "second page"), "application/octet-stream"))
    assert (mail.body, mail.links) == ("Invoice overdue", (Link("pay.example.net"),))
    assert mail.pictures[0].image.size == (181, 256)


def test_a_qr_code_in_a_pdf_is_a_link():
    page = Image.new("RGB", (600, 840), "white")
    page.paste(qr("https://evil.top/"), (200, 300))
    assert parse(part(encoded(page, "PDF"), "application/pdf")).links == (Link("evil.top", QR_PROMINENCE),)


def test_a_damaged_pdf_costs_only_itself():
    mail = parse(multipart(b"\nthe text", part(b"%PDF-1.4 nonsense", "application/pdf")))
    assert (mail.body, mail.marks) == ("the text", {"PDF_UNREAD"})
