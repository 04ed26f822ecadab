"""Coverage-guided fuzzing of the reader and the evidence code. It needs `pip install atheris`.

    python bench/fuzz.py SEED_FOLDER -max_total_time=300 -max_len=8000 -timeout=2

Each finding becomes a case in tests/test_mime.py.
"""

import sys

import atheris

with atheris.instrument_imports(include=["spamlens", "spamlens_milter"]):
    from spamlens import Classifier
    from spamlens.authentication import adjustment
    from spamlens.reading import parse, parse_plainly
    from spamlens_milter.identity import fingerprint, split_message

inputs = Classifier().inputs


def one(raw: bytes) -> None:
    for mail in (parse(raw), parse_plainly(raw)):
        inputs.tokens(inputs.read(mail).words)
        adjustment(mail, inputs.domains, {"mx"})
    assert b"".join(split_message(raw)) == raw and fingerprint(raw)


if __name__ == "__main__":
    atheris.Setup(sys.argv, one)
    atheris.Fuzz()
