"""What earlier releases stored still opens whole. The files in `formats/` are never made anew."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from samples import HAM, SPAM, photo, with_pictures
from servers import crlf
from spamlens import Classifier, SpamlensError
from spamlens_milter.state import active_model
from spamlens_milter.store import labels, models, quarantine, schema, volume
from spamlens_milter.store.database import open_store
from stocking import states, taught

FIRST = Path(__file__).parent / "formats" / "1"


def test_a_model_folder_of_format_1():
    classifier = Classifier(FIRST / "model")
    messages = [HAM, with_pictures("", photo()), with_pictures("Some words here", photo())]
    assert [classifier.classify(raw).score for raw in messages] == pytest.approx([2.52, 2.57, 2.63], abs=0.03)


def test_a_store_of_format_1_with_its_site_layer(state):
    state.mkdir()
    shutil.copy(FIRST / "spamlens.db", state)
    with open_store(state) as store:
        assert sorted(states(store).values()) == ["confirmed", "copy", "held"]
        (held,) = quarantine.find(store, quarantine.Filter(subject="été"))
        with store.reading() as connection:
            assert quarantine.read(connection, held["id"])[1].endswith(crlf(SPAM))
        assert (held["recipients"], held["score"]) == ("kim@example.org", 9)
        assert taught(store) == [(False, "kim"), (True, "")]
        assert HAM in [raw for _, raw in labels.messages(store, labels.in_force(store))]
        assert volume.since(store, "") == {("2027-01-02", "tag", 6): 3}
        models.add(store, FIRST / "model", "")
        models.relink(store, state)
    assert Classifier(active_model(state)).classify(HAM).score == pytest.approx(2.52 - 2, abs=0.03)


def test_the_migrations_make_the_schema(store):
    with store.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_newer_store_is_refused_by_name(store, state):
    with closing(sqlite3.connect(store.place)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(SpamlensError, match="format 99. Upgrade"):
        open_store(state)
