import csv
import math
import pickle

import numpy as np
import pytest

from skachene.results.record import HEADER, Record, format_cell, format_rows
from skachene.results.status import WORDING, Reason, Status


@pytest.mark.parametrize("code", WORDING)
def test_a_reason_keeps_its_code_through_text_and_pickles(code):
    reason = Reason(code, 0.62)
    assert Reason.parse(str(reason)).code == pickle.loads(pickle.dumps(reason)).code == code


def test_any_record_comes_back_from_its_line():
    rng = np.random.default_rng(0)
    for _ in range(100):
        text = "".join(rng.choice(list('a é,;"\t\n:%1'), 8))
        reasons = tuple(Reason(code, 0.5) for code in WORDING if rng.random() < 0.3)
        status = Status.of_failure(text) if rng.random() < 0.3 else Status.of_count(reasons)
        count = rng.choice([math.nan, 0, 486, 1234567, 0.125])
        record = Record(file=text, fruit=int(rng.integers(1, 50)), count=count, status=status)
        (cells,) = csv.DictReader((HEADER + format_rows([record])).splitlines(keepends=True))
        np.testing.assert_equal(Record.from_cells(cells).as_dict(), record.as_dict())


def test_a_number_is_written_the_same_once_it_has_been_read():
    for value in 10 ** np.random.default_rng(0).uniform(-8, 9, 200):
        assert format_cell(float(cell := format_cell(value))) == cell
