"""Model versions and the order in which they were activated.

The store holds each model whole. The active one is also unpacked in the state folder, so that scoring never
needs the database.
"""

import io
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from spamlens.errors import SpamlensError
from spamlens.folder import SHIPPED, SITE_MANIFEST, read_site_manifest, version_of

from ..state import MODELS, give_to_owner, link_model
from .database import Store
from .schema import activations, models

SHIPPED_NAME = "shipped"
"""Stands for whichever model the installed release ships."""


class Model(NamedTuple):
    version: str
    base: str
    """The model that this one is a site layer for, or empty."""
    created_at: float
    report: str


def listed(store: Store) -> list[Model]:
    """Newest first."""
    query = select(*(models.c[name] for name in Model._fields)).order_by(models.c.created_at.desc())
    with store.reading() as connection:
        return [Model(*row) for row in connection.execute(query)]


def history(store: Store) -> list[str]:
    """The active version, then those that each rollback leads to."""
    with store.reading() as connection:
        latest_first = select(activations.c.version).order_by(activations.c.activated_at.desc())
        return [*connection.scalars(latest_first), SHIPPED_NAME]


def overview(store: Store) -> list[dict[str, Any]]:
    """Every model, the shipped one last, with its kind and whether it is active or outdated."""
    active, outdated = history(store)[0], outdated_versions(store)
    shipped = Model(version_of(SHIPPED), "", 0, "The model that this release ships.")
    active = shipped.version if active == SHIPPED_NAME or active in outdated else active
    return [
        each._asdict()
        | {"kind": SHIPPED_NAME if each is shipped else "site layer" if each.base else "whole model"}
        | {"active": each.version == active, "outdated": each.version in outdated}
        for each in [*listed(store), shipped]
    ]


def trained_on(store: Store, version: str) -> frozenset[str]:
    """The keys of the labels that a model has seen."""
    with store.reading() as connection:
        return frozenset(
            (connection.scalar(select(models.c.trained_on).where(models.c.version == version)) or "").split()
        )


def add(store: Store, folder: Path, report: str, label_keys: Iterable[str] = ()) -> str:
    """Take in a copy of a model folder, and return its version."""
    version, archive = version_of(folder), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for path in filter(Path.is_file, folder.iterdir()):
            packed.writestr(path.name, path.read_bytes())
    base = read_site_manifest(folder)["base"] if (folder / SITE_MANIFEST).exists() else ""
    row = Model(version, base, time.time(), report)._asdict() | {"trained_on": " ".join(label_keys)}
    with store.writing() as connection:
        if not connection.scalar(select(models.c.version).where(models.c.version == version)):
            connection.execute(insert(models), row | {"archive": archive.getvalue()})
    return version


def activate(store: Store, state_dir: Path, version: str) -> None:
    """Raises SpamlensError, and changes nothing, if the model does not load."""
    unpack(store, state_dir, version)
    if version != history(store)[0]:
        with store.writing() as connection:
            connection.execute(insert(activations), {"activated_at": time.time(), "version": version})
    link_model(state_dir, None if version == SHIPPED_NAME else version)


def roll_back(store: Store, state_dir: Path) -> str:
    """Return to the latest earlier model that this release can use."""
    versions, outdated = history(store), outdated_versions(store)
    if len(versions) == 1:
        raise SpamlensError("The shipped model is active, and there is no earlier one.")
    steps, version = next((n, v) for n, v in enumerate(versions) if n and v not in outdated)
    unpack(store, state_dir, version)
    with store.writing() as connection:
        latest = select(activations.c.activated_at).order_by(activations.c.activated_at.desc()).limit(steps)
        connection.execute(delete(activations).where(activations.c.activated_at.in_(latest)))
    link_model(state_dir, None if version == SHIPPED_NAME else version)
    return version


def outdated_versions(store: Store) -> set[str]:
    """Site layers for a model that an upgrade has replaced."""
    stored = listed(store)
    return {m.version for m in stored if m.base not in {"", version_of(SHIPPED), *(each.version for each in stored)}}


def discard(store: Store, state_dir: Path, versions: set[str]) -> None:
    """Delete models and the site layers on them. If one is active, the latest earlier model takes over."""
    versions = versions | {model.version for model in listed(store) if model.base in versions}
    with store.writing() as connection:
        connection.execute(delete(models).where(models.c.version.in_(versions)))
        connection.execute(delete(activations).where(activations.c.version.in_(versions)))
    relink(store, state_dir)
    for version in versions:
        shutil.rmtree(state_dir / MODELS / version, ignore_errors=True)


def relink(store: Store, state_dir: Path) -> None:
    """Make the state folder agree with the store about the active model."""
    version = history(store)[0]
    if version != SHIPPED_NAME:
        _extract_with_base(store, state_dir, version)
    link_model(state_dir, None if version == SHIPPED_NAME else version)


def unpack(store: Store, state_dir: Path, version: str) -> None:
    """Have a model ready in the state folder, and make sure that it loads."""
    from spamlens.classifier import Classifier

    if version != SHIPPED_NAME:
        Classifier(_extract_with_base(store, state_dir, version))


def _extract_with_base(store: Store, state_dir: Path, version: str) -> Path:
    with store.reading() as connection:
        if (base := connection.scalar(select(models.c.base).where(models.c.version == version))) is None:
            raise SpamlensError(f"There is no model {version}. See `spamlens model list`.")
        for each in (base, version):
            _extract(connection, state_dir / MODELS, each)
    return state_dir / MODELS / version


def _extract(connection: Connection, home: Path, version: str) -> None:
    """Write the files that are missing or differ, each in one step, since a daemon may be reading them."""
    if not (archive := connection.scalar(select(models.c.archive).where(models.c.version == version))):
        return
    for folder in (home, home / version):
        folder.mkdir(exist_ok=True, mode=0o700)
        give_to_owner(folder)
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        for name in packed.namelist():
            path, data = home / version / Path(name).name, packed.read(name)
            if not path.is_file() or path.read_bytes() != data:
                with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                give_to_owner(Path(file.name).replace(path))
