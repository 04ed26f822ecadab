"""The page of model versions, with retraining and rollback."""

from concurrent.futures import Future, ThreadPoolExecutor

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spamlens.errors import SpamlensError

from ..config import Config
from ..learning import run_retrain
from ..store import models, upkeep
from ..store.database import Store


def model_pages(config: Config, store: Store, retrain_options: list[str]) -> Blueprint:
    pages, background = Blueprint("models", __name__), ThreadPoolExecutor(1)
    latest: Future[str] = Future()
    latest.set_result("")

    @pages.get("/models")
    def listing() -> str:
        return render_template(
            "models.html", versions=models.overview(store), totals=upkeep.totals(store), pinned=config.model,
            can_roll_back=len(models.history(store)) > 1, result=latest.result() if latest.done() else None,
        )  # fmt: skip

    @pages.post("/models")
    def act() -> ResponseReturnValue:
        nonlocal latest
        try:
            if "rollback" in request.form:
                flash(f"The active model is now {models.roll_back(store, config.state_dir)}.")
            elif version := request.form.get("activate"):
                models.activate(store, config.state_dir, version)
                flash(f"The active model is now {version}.")
            elif latest.done():
                latest = background.submit(run_retrain, retrain_options)
        except SpamlensError as error:
            flash(str(error), "error")
        return redirect(url_for("models.listing"))

    return pages
