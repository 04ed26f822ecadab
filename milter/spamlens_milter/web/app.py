"""Put the review page together, with the defences that hold for all of it."""

import secrets

from flask import Flask, Response, render_template
from flask_wtf import CSRFProtect
from werkzeug.exceptions import HTTPException

from spamlens.errors import SpamlensError

from ..config import Config
from ..store.database import Store, StoreError
from ..terminal import local_time, printable
from .charts import chart_pages
from .login import require_login
from .mail import mail_pages
from .models import model_pages

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def create_app(config: Config, store: Store, retrain_options: list[str], public_host: str | None = None) -> Flask:
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),
        SESSION_COOKIE_NAME="spamlens",
        SESSION_COOKIE_SAMESITE="Strict",
        SESSION_COOKIE_SECURE=bool(public_host),
        WTF_CSRF_TIME_LIMIT=None,
        # Any other name is a stranger's that has been pointed at loopback.
        TRUSTED_HOSTS=["127.0.0.1", "localhost", *filter(None, [public_host])],
    )
    app.jinja_env.filters.update(local_time=local_time, printable=printable)
    require_login(app, config.state_dir)
    CSRFProtect(app)
    for pages in (mail_pages(config, store), chart_pages(store), model_pages(config, store, retrain_options)):
        app.register_blueprint(pages)

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.errorhandler(SpamlensError)
    def explain(error: SpamlensError) -> tuple[str, int]:
        return render_template("error.html", text=str(error)), 503 if isinstance(error, StoreError) else 404

    @app.errorhandler(404)
    def not_found(_error: HTTPException) -> tuple[str, int]:
        return render_template("error.html", text="There is no such page."), 404

    return app
