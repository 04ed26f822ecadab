import json

from samples import HAM, SPAM, nested, pill_advert, with_pictures
from servers import spamlens


def test_exit_status_tells_ham_from_spam_from_error(tmp_path):
    assert spamlens("check", stdin=HAM).returncode == 0
    assert spamlens("check", stdin=SPAM).returncode == 1
    (lenient := tmp_path.parent / "lenient.yaml").write_text("spam_score: 100")
    assert spamlens("check", "--config", lenient, stdin=SPAM).returncode == 0
    for arguments, stdin, cause in [
        ([tmp_path / "missing"], b"", "missing: No such file"),
        ([tmp_path], b"", "Found no message"),
        (["--model", tmp_path], HAM, "manifest.json"),
        ([], nested(60), "limit of 50 MIME levels"),
    ]:
        done = spamlens("check", *arguments, stdin=stdin)
        assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


def test_json_has_a_line_for_each_message_in_order(tmp_path, classifier):
    messages = [
        (SPAM if number % 7 == 0 else HAM).replace(b"Subject:", b"Subject: %d" % number) for number in range(300)
    ]
    (tmp_path / "box").write_bytes(b"".join(b"From x\n" + raw + b"\n" for raw in messages))
    done = spamlens("check", "--json", tmp_path / "missing", tmp_path / "box")
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 2
    assert [report["score"] for report in reports] == [classifier.classify(raw).score for raw in messages]
    assert reports[0].items() >= {"spam": True, "route": "TEXT", "model": classifier.version}.items()


def test_explain_shows_route_evidence_words_and_picture():
    text = spamlens("check", "--explain", stdin=SPAM).stdout
    assert "route TEXT" in text and "claims a brand" in text and "words: " in text
    assert "picture: 0.png, 420x330" in spamlens("check", "--explain", stdin=with_pictures("", pill_advert())).stdout


def test_a_subject_cannot_control_the_terminal():
    done = spamlens("check", stdin=b"Subject: =?utf-8?q?a=1B[2J=0Ab=E2=80=AE?=\n\nhello")
    assert done.stdout.count("\n") == 1 and done.stdout.rstrip("\n").isprintable()


def test_help_lists_the_commands_of_both_packages():
    assert {"serve", "check", "learn", "retrain", "quarantine", "model", "train", "evaluate", "domains"} <= set(
        spamlens("--help").stdout.split()
    )
