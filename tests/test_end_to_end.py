"""End to end: smtplib, a real Postfix or Sendmail with the milter, and the mailbox behind it."""

import email
import smtplib

import pytest

from samples import GTUBE, HAM, SPAM, photo, pill_advert, with_pictures
from servers import crlf, free_port


def headers(raw):
    return email.message_from_bytes(raw)


def test_ham_arrives_unchanged_under_our_headers(filtering, mta, mailbox):
    daemon = filtering()
    sent = crlf(
        b"X-Folded:  one\n\ttwo\n"
        + HAM
        + b".\n..dots\ntrailing space \n\xe4\xf6\xfc\n"
        + b"a line of the report\n" * 9000
    )
    mta.send(sent)
    received = mailbox.next()
    assert received.endswith(sent)
    assert headers(received).keys()[:3] == ["X-Spam-Status", "X-Spam-Level", "Received"]
    assert received.startswith(b"X-Spam-Status: No, score=")
    queue_id = headers(received)["Received"].split(" id ")[1].split()[0]
    assert f"queue_id={queue_id} client=127.0.0.1 sender=sender@example.net action=accept" in daemon.log


def test_spam_is_tagged_and_forged_headers_are_gone(filtering, mta, mailbox):
    daemon = filtering()
    mta.send(b"X-Spam-Status: No, forged\nX-SPAM: forged\nx-spam-status: forged\nX-Spam-Flag : forged\n" * 20 + SPAM)
    received = mailbox.next()
    assert b"forged" not in received and received.endswith(crlf(SPAM))
    assert headers(received).keys()[:4] == ["X-Spam", "X-Spam-Flag", "X-Spam-Status", "X-Spam-Level"]
    assert (headers(received)["X-Spam"], headers(received)["X-Spam-Flag"]) == ("Yes", "YES")
    assert not daemon.state.exists() or not any(daemon.state.iterdir())


def test_spam_is_refused_once_rejecting_is_on_except_for_postmaster(filtering, mta, mailbox):
    filtering(reject_score=6)
    with pytest.raises(smtplib.SMTPDataError) as refusal:
        mta.send(SPAM)
    assert (refusal.value.smtp_code, refusal.value.smtp_error) == (550, b"5.7.1 Message refused as spam")
    mta.send(SPAM, to="postmaster@example.org")
    assert headers(mailbox.next())["X-Spam-Flag"] == "YES"


def test_messages_on_one_connection_do_not_mix(filtering, mta, mailbox, classifier):
    filtering(reject_score=6)
    with mta.connect() as smtp:
        smtp.sendmail("a@example.net", "postmaster@example.org", crlf(SPAM))
        assert headers(mailbox.next())["X-Spam"] == "Yes"
        smtp.mail("b@example.net")
        smtp.rcpt("postmaster@example.org")
        smtp.rset()
        for refused in (SPAM, GTUBE):
            with pytest.raises(smtplib.SMTPDataError, match="550"):
                smtp.sendmail("c@example.net", "kim@example.org", crlf(refused))
        smtp.sendmail("d@example.net", "kim@example.org", crlf(HAM))
    assert headers(mailbox.next())["X-Spam-Status"].startswith(f"No, score={classifier.classify(HAM).score:.2f} ")


def test_all_three_routes(filtering, mta, mailbox):
    filtering()
    for raw, word, route in [
        (HAM, "No", "TEXT"),
        (with_pictures("", photo()), "No", "IMAGE"),
        (with_pictures("", pill_advert()), "Yes", "IMAGE"),
        (with_pictures("A picture from our walk on Sunday.", photo()), "No", "MULTIMODAL"),
    ]:
        mta.send(raw)
        status = headers(mailbox.next())["X-Spam-Status"]
        assert status.startswith(word) and f"route={route} " in status


def test_with_the_daemon_down_the_mail_server_defers(mta):
    with pytest.raises(smtplib.SMTPSenderRefused, match="451"):
        mta.send(HAM)


def test_lists_domains_and_the_subject_tag(filtering, mta, mailbox):
    allow = {"allow": ["paypal-verify-now.top"], "authserv_ids": ["mx.test"]}
    filtering(
        subject_tag="[SPAM]", block=["maria.keller@gmail.com"], domains={"example.com": {"reject_score": 6}}, **allow
    )
    mta.send(b"Authentication-Results: mx.test; dmarc=pass header.from=paypal-verify-now.top\n" + SPAM)
    assert "tests=ALLOW_LIST" in headers(mailbox.next())["X-Spam-Status"]
    for subject, expected in [(b"Subject: two\n lines\n", "[SPAM] two\r\n lines"), (b"", "[SPAM]")]:
        mta.send(HAM.replace(b"Subject: Lunch on Thursday?\n", subject))
        received = headers(mailbox.next())
        assert received.get_all("Subject") == [expected] and "tests=BLOCK_LIST" in received["X-Spam-Status"]
    with pytest.raises(smtplib.SMTPDataError, match="550"):
        mta.send(SPAM, to="kim@example.com")


def test_doctor_passes_a_working_set_up_and_names_each_fault(filtering, mta):
    daemon = filtering(quarantine_score=8)
    options = ["--socket", daemon.address, "--mta-config", mta.folder]
    healthy = daemon.run("doctor", *options, env=mta.environment)
    assert healthy.returncode == 0 and healthy.stdout.count("ok  ") == 6, healthy.stdout
    daemon.configure(
        quarantine_score=8, allow=["example.com"], model="/no/model", release_via=f"127.0.0.1:{free_port()}"
    )
    faulty = daemon.run("doctor", *options[2:], "--socket", daemon.address + "x", env=mta.environment)
    assert faulty.returncode == 1 and faulty.stdout.count("FAULT") == 5
    for remedy in ("Set authserv_ids", "model activate", "systemctl start", "set release_via", "Run `spamlens setup"):
        assert remedy in faulty.stdout
