"""`spamlens model`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from spamlens import SpamlensError
from spamlens.folder import SHIPPED, version_of

from ..config import Config
from ..store import models
from ..store.database import Store
from ..store.models import SHIPPED_NAME
from ..terminal import local_time
from .options import add_store_action


def model(parser: ArgumentParser) -> None:
    """List the model versions, and choose the active one."""
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    add_store_action(actions, _list)
    add_store_action(actions, _show).add_argument(
        "version", nargs="?", metavar="VERSION", help="by default the active one"
    )
    add_store_action(actions, _activate).add_argument("version", metavar="VERSION|DIR|shipped")
    add_store_action(actions, _rollback)


def _line(each: dict[str, Any]) -> str:
    state = "active" if each["active"] else "outdated" if each["outdated"] else ""
    made = local_time(each["created_at"]) if each["created_at"] else ""
    return f"{state:8}  {each['version']:20}  {made:16}  {each['kind']}" + f" on {each['base']}" * bool(each["base"])


def _list(options: Namespace, config: Config, store: Store) -> int:
    """List the models, newest first."""
    print("\n".join(map(json.dumps if options.json else _line, models.overview(store))))
    _mention_setting(config)
    return 0


def _show(options: Namespace, _config: Config, store: Store) -> int:
    """Show a model, with the figures on which it was accepted."""
    for each in models.overview(store):
        if options.version in (each["version"], each["kind"]) if options.version else each["active"]:
            print(json.dumps(each) if options.json else f"{_line(each).strip()}\n\n{each['report']}")
            return 0
    raise SpamlensError(f"There is no model {options.version}. See `spamlens model list`.")


def _activate(options: Namespace, config: Config, store: Store) -> int:
    """Make a version, or a copy of a model folder, the active model."""
    version = options.version
    if (folder := Path(version)).is_dir() and version != SHIPPED_NAME:
        from spamlens import Classifier

        version = Classifier(folder).version
        if version != version_of(SHIPPED):
            models.add(store, folder, f"Copied from {folder.resolve()}.")
    version = SHIPPED_NAME if version == version_of(SHIPPED) else version
    models.activate(store, config.state_dir, version)
    return _done(options, config, version)


def _rollback(options: Namespace, config: Config, store: Store) -> int:
    """Return to the model that was active before."""
    return _done(options, config, models.roll_back(store, config.state_dir))


def _done(options: Namespace, config: Config, version: str) -> int:
    print(json.dumps({"active": version}) if options.json else f"The active model is now: {version}")
    _mention_setting(config)
    return 0


def _mention_setting(config: Config) -> None:
    if config.model:
        print(f"The setting `model` overrides the active model with {config.model}.", file=sys.stderr)
