"""One password guards the page, on loopback too: other users of the machine must not read the mail."""

import secrets
import threading
import time
from datetime import timedelta
from pathlib import Path

from flask import Flask, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.security import check_password_hash, generate_password_hash

from spamlens.errors import SpamlensError

from ..state import give_to_owner

PASSWORD_FILE = "web-password"
SHORTEST_PASSWORD = 10
PENALTY_SECONDS = 1.0


def set_password(state_dir: Path, password: str) -> None:
    if len(password) < SHORTEST_PASSWORD:
        raise SpamlensError(f"Choose a password of at least {SHORTEST_PASSWORD} characters.")
    (path := state_dir / PASSWORD_FILE).touch(0o600)
    path.write_text(generate_password_hash(password))
    give_to_owner(path)


def first_password(state_dir: Path) -> str | None:
    """A random one, if none has been set."""
    if (state_dir / PASSWORD_FILE).exists():
        return None
    set_password(state_dir, password := secrets.token_urlsafe(12))
    return password


def require_login(app: Flask, state_dir: Path) -> None:
    """Sessions are kept here, so that signing out, or a new password, really ends them."""
    sessions: dict[str, str] = {}
    one_guess_at_a_time = threading.Lock()
    app.config["PERMANENT_SESSION_LIFETIME"] = timedelta(hours=12)

    def password_hash() -> str:
        return (state_dir / PASSWORD_FILE).read_text()

    @app.before_request
    def check() -> ResponseReturnValue | None:
        if request.endpoint in ("login", "static") or sessions.get(session.get("id", "")) == password_hash():
            return None
        return redirect(url_for("login"))

    @app.route("/login", methods=["GET", "POST"])
    def login() -> ResponseReturnValue:
        if request.method == "GET":
            return render_template("login.html")
        with one_guess_at_a_time:
            if not check_password_hash(current := password_hash(), request.form.get("password", "")):
                time.sleep(PENALTY_SECONDS)
                flash("That is not the password.", "error")
                return render_template("login.html"), 401
        session.clear()
        session["id"] = secrets.token_urlsafe()
        sessions[session["id"]] = current
        return redirect(url_for("mail.quarantine"))

    @app.post("/logout")
    def logout() -> ResponseReturnValue:
        del sessions[session.pop("id")]
        return redirect(url_for("login"))
