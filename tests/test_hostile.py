"""Messages made to be slow. `bench/faults.py` times them; here, none may get its pitch past the filter."""

import pytest

import hostile
from spamlens.reading import parse, parse_plainly
from spamlens_milter.client import scan

BY_DEADLINE = "a PDF of a million strokes"


@pytest.mark.parametrize("name", [name for name in hostile.CASES if name != BY_DEADLINE])
def test_the_pitch_is_scored_or_the_message_is_refused_by_name(classifier, name):
    raw = hostile.CASES[name](10 if "pixels" not in name else 1)
    for mail in (parse(raw), parse_plainly(raw)):
        assert mail.limit or ("Verify your password" in mail.body and classifier.judge(mail).verdict.spam)


def test_a_file_that_stalls_its_decoder_is_no_way_around_the_filter(start):
    status = scan(start().address, hostile.CASES[BY_DEADLINE](10)).status
    assert status.startswith("Yes") and "PLAIN_SCAN" in status
