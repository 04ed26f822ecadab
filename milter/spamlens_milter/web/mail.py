"""The pages for reviewing mail: the quarantine, the queue to label, and one message."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spamlens import Classifier, SpamlensError
from spamlens.explain import telling_words
from spamlens.reading import parse, parse_plainly
from spamlens.signs import NOTES, SIGNS

from .. import review
from ..config import Config
from ..store import quarantine as stored
from ..store.database import Store
from ..store.quarantine import CONFIRMED, COPY, HELD, RELEASED, UNCERTAIN, Filter
from . import preview

PAGE = 50
VIEWS = {"held": (HELD, UNCERTAIN), "copies": (COPY,), "released": (RELEASED,), "confirmed": (CONFIRMED,), "all": ()}


def mail_pages(config: Config, store: Store) -> Blueprint:
    pages = Blueprint("mail", __name__)

    @lru_cache(maxsize=1)
    def classifier(folder: Path | None) -> Classifier:
        return Classifier(folder, config.authserv_ids)

    def read(entry_id: str) -> tuple[stored.Entry, bytes]:
        with store.reading() as connection:
            return stored.read(connection, entry_id)

    @pages.get("/")
    def quarantine() -> str:
        view, search = request.args.get("view", "held"), request.args.get("q", "").replace("\0", "").strip()
        wanted = Filter(states=VIEWS[view] if view in VIEWS else abort(404), anywhere=search or None)
        total = stored.count(store, wanted)
        last = max(math.ceil(total / PAGE), 1)
        page = min(max(request.args.get("page", 1, int), 1), last)
        entries = list(stored.find(store, wanted, PAGE, PAGE * (page - 1)))
        return render_template(
            "quarantine.html", entries=entries, views=VIEWS, view=view, search=search, page=page, last=last,
            total=total, is_on=config.holds_mail,
        )  # fmt: skip

    @pages.get("/teach")
    def teach() -> str:
        return render_template("teach.html", entries=stored.most_instructive(store, PAGE), is_on=config.copy_margin)

    @pages.get("/message/<entry_id>")
    def message(entry_id: str) -> str:
        entry, raw = read(entry_id)
        model = classifier(config.model_in_use())
        # What stalled a worker would stall this process too.
        judged = model.judge((parse_plainly if "PLAIN_SCAN" in entry["reasons"] else parse)(raw))
        effects = sorted((pair for pair in judged.effects.items() if abs(pair[1]) >= 0.05), key=lambda pair: -pair[1])
        return render_template(
            "message.html", entry=entry, judged=judged, effects=effects, meanings=SIGNS | NOTES,
            words=telling_words(model, judged),
            pictures=[(each, preview.as_url(each)) for each in judged.mail.pictures],
            hosts=list(dict.fromkeys(link.host for link in judged.mail.links))[:30],
        )  # fmt: skip

    @pages.get("/message/<entry_id>/preview")
    def body(entry_id: str) -> Response:
        return Response(preview.harmless_html(read(entry_id)[1]), headers={"Content-Security-Policy": preview.POLICY})

    @pages.post("/review")
    def act() -> ResponseReturnValue:
        """Good mail is released if it is held, and otherwise only labelled."""
        spam, done, errors = request.form["verdict"] == "spam", 0, []
        for entry_id in request.form.getlist("id"):
            try:
                if spam or read(entry_id)[0]["state"] in (COPY, RELEASED):
                    review.confirm(store, entry_id, spam)
                else:
                    review.release(store, config, entry_id)
                done += 1
            except SpamlensError as error:
                errors.append(str(error)[:400])
        if errors:  # One only, as it travels in a cookie.
            flash(errors[0] + f" {len(errors) - 1} more failed." * (len(errors) > 1), "error")
        if done:
            flash(f"{done} confirmed as spam." if spam else f"{done} released or labelled as good mail.")
        listing: dict[str, Any] = {name: request.form[name] for name in ("view", "q", "page") if request.form.get(name)}
        return redirect(
            url_for("mail.teach") if listing.get("view") == "teach" else url_for("mail.quarantine", **listing)
        )

    return pages
