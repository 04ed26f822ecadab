import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import GTUBE, HAM, SPAM, composed, html, nested, part, photo, pill_advert, qr, with_pictures
from spamlens import Classifier, Envelope, Route, SpamlensError
from spamlens.explain import telling_words
from spamlens.folder import SHIPPED
from spamlens.mail import Mail, Picture
from spamlens.reading import parse
from spamlens.router import route

NOTE = "Here are the pictures from the weekend, see you on Monday."


@given(
    st.integers(0, 12),
    st.integers(0, 12),
    st.lists(st.tuples(st.integers(18, 22), st.integers(18, 22), st.integers(1022, 1026))),
)
def test_the_router(subject, body, sizes):
    mail = Mail("s" * subject, "b" * body, pictures=tuple(Picture(None, *size) for size in sizes))
    pictured = any(width >= 20 and height >= 20 and size >= 1024 for width, height, size in sizes)
    assert route(mail) == ("TEXT" if not pictured else "MULTIMODAL" if subject + body >= 10 else "IMAGE")


@pytest.mark.parametrize(
    ("raw", "way", "graphs"),
    [
        (HAM, Route.TEXT, {"text", "head"}),
        (b"", Route.TEXT, {"text", "head"}),
        (with_pictures(NOTE, photo(size=(19, 300))), Route.TEXT, {"text", "head"}),
        (with_pictures("Hi", photo()), Route.IMAGE, {"image", "head"}),
        (with_pictures(NOTE, photo()), Route.MULTIMODAL, {"text", "image", "fusion", "head"}),
    ],
    ids=range(5),
)
def test_an_absent_modalitys_encoder_is_not_run(classifier, monkeypatch, raw, way, graphs):
    ran = set()

    class Recording(dict):
        def __getitem__(self, name):
            ran.add(name)
            return super().__getitem__(name)

    monkeypatch.setattr(classifier.engine, "graphs", Recording(classifier.engine.graphs))
    assert (classifier.classify(raw).route, ran) == (way, graphs)


def test_plain_cases(classifier):
    assert not classifier.classify(HAM, Envelope(sender="maria.keller@gmail.com")).spam
    verdict = classifier.classify(SPAM)
    assert verdict.spam and verdict.score > 7 and "NAME_BORROWS_BRAND" in verdict.reasons


def test_the_same_notice_is_ham_from_its_sender_and_spam_from_a_stranger(classifier):
    def notice(sender, host):
        text = f'We could not process your payment. <a href="https://{host}/pay">Update your card</a> to keep watching.'
        return classifier.classify(html(text, f"From: Netflix <info@{sender}>\nSubject: Your membership is on hold\n"))

    assert not notice("account.netflix.com", "www.netflix.com").spam
    assert notice("kellers-bakery.de", "billing-center.web.app").spam


@pytest.mark.parametrize(
    ("ham", "spam"),
    [
        (
            "Thanks for the keys, I left them with your neighbour.",
            "You won $5,000,000 in our lottery! Send your bank details to claim the prize.",
        ),
        (
            "Danke für die Schlüssel, ich habe sie beim Nachbarn abgegeben.",
            "Sie haben 5.000.000 Euro gewonnen! Senden Sie Ihre Bankdaten, um den Gewinn zu erhalten.",
        ),
        (
            "Merci pour les clés, je les ai laissées chez ton voisin.",
            "Vous avez gagné 5 000 000 € à la loterie ! Envoyez vos coordonnées bancaires pour réclamer le prix.",
        ),
        (
            "Gracias por las llaves, se las dejé a tu vecino.",
            "¡Ha ganado 5.000.000 € en la lotería! Envíe sus datos bancarios para reclamar el premio.",
        ),
        (
            "Obrigado pelas chaves, deixei com o seu vizinho.",
            "Você ganhou R$ 5.000.000 na loteria! Envie seus dados bancários para resgatar o prêmio.",
        ),
        (
            "Спасибо за ключи, я оставил их у твоего соседа.",
            "Вы выиграли 5 000 000 рублей в лотерею! Пришлите данные карты, чтобы получить приз.",
        ),
        ("谢谢你的钥匙，我放在你邻居那里了。", "无抵押贷款，当天放款，额度高达50万，利息低，详询13800000000王经理。"),
        (
            "鍵をありがとう。お隣さんに預けておきました。",
            "おめでとうございます！5億円が当選しました。受け取りには口座情報を今すぐ送信してください。",
        ),
        (
            "चाबियों के लिए धन्यवाद, मैंने उन्हें तुम्हारे पड़ोसी के पास छोड़ दिया है।",
            "बधाई हो! आपने लॉटरी में 50,00,000 रुपये जीते हैं। इनाम पाने के लिए अपना बैंक विवरण भेजें।",
        ),
    ],
    ids=["en", "de", "fr", "es", "pt", "ru", "zh", "ja", "hi"],
)
def test_each_language_has_both_labels(classifier, ham, spam):
    sender = b"From: post@kellers-family.net\n"
    assert not classifier.classify(sender + composed("", ham)).spam
    assert classifier.classify(sender + composed("", spam)).spam


@pytest.mark.parametrize(
    "content",
    [b"\n", part(b"\x30\x82" * 500, "application/pkcs7-mime", "smime.p7m"), part(b"BEGIN:VCALENDAR", "text/calendar")],
    ids=["empty", "encrypted", "invitation"],
)
@pytest.mark.parametrize("sender", [b"", b"From: Ann Lee <ann@kellers-family.net>\n", b"From: x@gmail.com\n"])
def test_nothing_to_read_is_no_sign_of_spam(classifier, sender, content):
    assert not classifier.classify(sender + content).spam


def test_an_innocent_picture_hides_neither_a_bad_picture_nor_a_bad_text(classifier):
    alone = classifier.classify(with_pictures("", pill_advert()))
    assert alone.spam and "IMAGE" in alone.reasons
    assert classifier.classify(with_pictures("", photo(1, (900, 900)), pill_advert(), photo(2))).score == alone.score
    pitch = "You won $5,000,000 in our lottery! Send your bank details to claim the prize."
    assert classifier.classify(with_pictures(pitch, photo())).score >= classifier.classify(with_pictures(pitch)).score


def test_a_qr_code_is_judged_by_its_link(classifier):
    def ticket(url):
        text, sender = "Scan this code to confirm your account.", "From: PayPal <service@paypal.com>\n"
        return classifier.classify(with_pictures(text, qr(url, 8), headers=sender))

    good, bad = ticket("https://www.paypal.com/qr"), ticket("https://paypal-confirm.top/qr")
    assert not good.spam and bad.spam and "QR_LINK" in bad.reasons


def test_gtube_and_limits_are_refusals(classifier):
    assert classifier.classify(GTUBE).reasons == ("GTUBE",)
    verdict = classifier.classify(nested(60))
    assert (verdict.spam, verdict.reasons) == (True, ("LIMIT_DEPTH",)) and "50" in verdict.refusal


def test_effects_are_what_the_score_loses(classifier):
    with_reply = classifier.judge(parse(b"Reply-To: other@gmail.com\n" + SPAM))
    loss = with_reply.verdict.score - classifier.classify(SPAM).score
    assert with_reply.effects["REPLY_FREE_MAIL"] == pytest.approx(loss, abs=0.02)


def test_the_telling_words_are_those_of_the_pitch(classifier):
    judgement = classifier.judge(parse(composed("", "On Tuesday we had soup. Buy viagra")))
    assert max(telling_words(classifier, judgement), key=lambda pair: pair[1])[0] == "viagra"


def test_threads_may_share_a_classifier(classifier):
    messages = [HAM, SPAM, with_pictures(NOTE, photo())] * 10
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(classifier.classify, messages)) == list(map(classifier.classify, messages))


def test_a_damaged_or_newer_model_is_refused_by_name(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / "head.onnx").write_bytes(b"nonsense")
    with pytest.raises(SpamlensError, match="head.onnx is damaged"):
        Classifier(folder)
    (folder / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(SpamlensError, match="format 99. Upgrade"):
        Classifier(folder)
    with pytest.raises(SpamlensError, match="manifest.json: No such file"):
        Classifier(tmp_path)


def test_the_shipped_model_is_under_30_mb():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 30e6


def test_serving_never_imports_torch():
    code = (
        "import sys, spamlens, spamlens_milter.daemon.front; spamlens.Classifier().classify(b''); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "onnxruntime" in loaded and not {"torch", "spamlens_train"} & set(loaded)
