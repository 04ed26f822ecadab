"""The review page, in headless Chromium."""

import http.client
import shutil
import socket
import subprocess
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from samples import HAM, SPAM, encoded, html, junk_mail, multipart, part, pill_advert, supplier_mail
from servers import SPAMLENS, crlf, free_port, wait_for
from spamlens_milter.client import scan
from spamlens_milter.store import volume
from spamlens_milter.store.database import open_store
from stocking import hold, states, taught, teach


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        no_other_host = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield (
            browser := playwright.chromium.launch(executable_path=chromium, args=[no_other_host, "--no-proxy-server"])
        )
        browser.close()


@pytest.fixture
def site(short_folder, mailbox):
    """The port, and the password that the first start prints."""
    port, config = free_port(), short_folder / "web.yaml"
    config.write_text(f"state_dir: state\nquarantine_score: 5\nrelease_via: 127.0.0.1:{mailbox.port}\n")
    with subprocess.Popen(
        [SPAMLENS, "web", "--config", config, "--port", str(port)], stdout=subprocess.PIPE, text=True
    ) as web:
        yield port, web.stdout.readline().split()[-1]
        web.terminate()


@pytest.fixture
def store(short_folder):
    with open_store(short_folder / "state") as store:
        yield store


@pytest.fixture
def page(browser, site):
    context = browser.new_context(base_url=f"http://127.0.0.1:{site[0]}")
    page = context.new_page()
    page.goto("/")
    page.get_by_label("Password").fill(site[1])
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Quarantine")).to_be_visible()
    yield page
    context.close()


def request(port, method, path, form=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(
        method, path, form and urlencode(form), {"Content-Type": "application/x-www-form-urlencoded"} | headers
    )
    status = connection.getresponse().status
    connection.close()
    return status


def test_nothing_is_shown_or_done_without_a_login_from_our_own_page(site, store, page):
    port, entry = site[0], hold(store)
    for path in ("/", "/teach", "/charts", "/models", f"/message/{entry}", f"/message/{entry}/preview"):
        assert request(port, "GET", path) == 302
    cookie = "spamlens=" + page.context.cookies()[0]["value"]
    assert request(port, "GET", "/", Cookie=cookie) == 200
    assert request(port, "GET", "/", Cookie=cookie, Host="rebound.example.net") == 400
    assert request(port, "POST", "/review", {"id": entry, "verdict": "ham"}, Cookie=cookie) == 400
    assert page.context.cookies()[0].items() >= {"httpOnly": True, "sameSite": "Strict"}.items()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Password").fill("a wrong guess")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That is not the password")).to_be_visible()
    assert request(port, "GET", "/", Cookie=cookie) == 302 and states(store) == {entry: "held"}


def test_search_and_paging(store, page):
    for number in range(60):
        hold(store, subject=f"Offer {number}")
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(50)
    page.keyboard.press("n")
    expect(page.locator("tbody tr")).to_have_count(10)
    page.wait_for_load_state()
    page.keyboard.type("/offer 17\n")
    expect(page.locator("tbody a")).to_have_text(["Offer 17"])


def test_release_and_confirm_by_keyboard_and_in_bulk(store, page, mailbox):
    ids = [hold(store, junk_mail(number)) for number in range(4)]
    page.reload()
    page.keyboard.type("jr")
    expect(page.get_by_role("status")).to_contain_text("1 released")
    assert mailbox.next().endswith(crlf(junk_mail(2) + b"\n"))
    page.wait_for_load_state()
    page.keyboard.type("ac")
    expect(page.get_by_role("status")).to_contain_text("3 confirmed")
    assert [states(store)[each] for each in ids] == ["confirmed", "confirmed", "released", "confirmed"]


def test_a_hostile_message_runs_nothing_and_loads_nothing(store, page):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        url, script = (
            f"http://127.0.0.1:{trap.getsockname()[1]}/",
            "<script>alert(1)</script><img src=x onerror=alert(2)>",
        )
        markup = f"""<meta http-equiv=refresh content="0;{url}"><base href={url}>
            <link rel=preconnect href={url}>
            <link rel=stylesheet href={url}>
            <style>@import '{url}'</style><body background={url} onload=alert(3)>{script}
            <img src={url} srcset="{url} 1x"><iframe src={url}></iframe>
            <video src={url} poster={url} autoplay></video>
            <svg><image href={url} /><script>alert(4)</script></svg>
            <form action={url}><input autofocus onfocus=alert(5)></form>
            <p style="background:url({url})">Dear customer <a href={url}>sign in</a>
            <a href="javascript:alert(6)">or here</a>"""
        raw = multipart(html(markup), part(encoded(pill_advert()), "image/png", "'><script>alert(7)</script>"))
        entry, events = hold(store, raw, subject=script, sender=f'"{script}"@example.net', to=(script,)), []
        page.on("dialog", events.append)
        page.context.on("request", lambda sent: sent.url.startswith(url) and events.append(sent))
        page.reload()
        page.get_by_role("link", name=script).click()
        preview = page.frame_locator("iframe")
        for text in ("sign in", "or here"):
            preview.get_by_text(text).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(script)
        expect(page.locator("aside")).to_contain_text("A link leads to an IP address")
        expect(page.locator("aside img")).to_have_count(1)
        page.goto(f"/message/{entry}/preview", wait_until="networkidle")
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()
    assert not events


def test_the_queue_starts_with_the_most_doubtful_and_drops_what_is_labelled(store, page):
    hold(store, SPAM, score=12, subject="sure")
    hold(store, HAM, "copy", score=4.8, sender="b@example.net", subject="doubtful")
    page.goto("/teach")
    expect(page.locator("tbody a")).to_have_text(["doubtful", "sure"])
    page.keyboard.press("r")
    expect(page.locator("tbody a")).to_have_text(["sure"])
    assert taught(store) == [(False, "")]


def test_the_charts_count_what_the_daemon_saw(start, store, page):
    daemon = start(quarantine_score=5)
    for raw in (HAM, HAM, SPAM):
        scan(daemon.address, raw)
    wait_for(lambda: sum(volume.since(store, "").values()) == 3)
    page.goto("/charts")
    expect(page.locator(".figures b")).to_have_text(["2", "0", "1", "0"])
    expect(page.locator("svg rect")).to_have_count(4)


def test_retrain_and_roll_back(store, page):
    teach(store, False, map(supplier_mail, range(30)))
    teach(store, True, map(junk_mail, range(30)))
    page.goto("/models")
    page.get_by_role("button", name="Retrain").click()
    expect(page.get_by_text("Activated site-")).to_be_visible(timeout=90_000)
    page.get_by_role("button", name="Roll back").click()
    expect(page.get_by_role("status")).to_have_text("The active model is now shipped.")
