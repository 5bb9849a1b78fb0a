"""The rows of counted fruit."""

from typing import TYPE_CHECKING, Any

import numpy as np

from skachene import __version__
from skachene.counting.detection import Detection
from skachene.errors import InputError, describe_error
from skachene.estimators.samples import as_samples, sample_name
from skachene.results.record import COLUMNS, Record
from skachene.results.status import Reason, Status
from skachene.splitting import detect_each_fruit
from skachene.traits.fruit import measure_all

if TYPE_CHECKING:
    import pandas as pd

_NARROWEST, _WIDEST = 6, 130  # Millimetres. A strawberry beyond these is a mistake of units.


def trait_table(model: Any, X: Any, units: str | float | None = None) -> "pd.DataFrame":
    """Count samples, and return a row for each fruit.

    The columns are those of ``skachene count``, with ``model`` and ``checksum`` empty. A
    sample that cannot be read has the status ``"error: <reason>"`` and no figures.

    Examples
    --------
    >>> from skachene import load_pretrained
    >>> from skachene.datasets import make_strawberries
    >>> meshes, _ = make_strawberries(1, random_state=0)
    >>> trait_table(load_pretrained(), meshes, units="mm")["status"].tolist()
    ['ok']
    """
    import pandas as pd

    records = []
    for index, sample in enumerate(as_samples(X)):
        name = sample_name(sample, index)
        try:
            fruit = enumerate(detect_each_fruit(model, sample, name), 1)
            records += [make_record(found, name, number, units)[0] for number, found in fruit]
        except InputError as error:
            status = Status.of_failure(describe_error(error, name))
            records.append(Record(file=name, status=status, version=__version__))
    return pd.DataFrame([record.as_dict() for record in records], columns=COLUMNS)


def make_record(
    found: Detection, file: str, number: int, units: str | float | None
) -> tuple[Record, dict[str, np.ndarray]]:
    """The row of one counted fruit, and the columns of its achenes."""
    (traits, achenes), reasons = measure_all(found, units), found.reasons
    if units is not None and (traits["width"] < _NARROWEST or traits["width"] > _WIDEST):
        reasons += (Reason("odd_size", f"{traits['width']:.3g}"),)
    record = Record(
        file=file,
        fruit=number,
        status=Status.of_count(reasons),
        coverage=found.coverage,
        agreement=found.agreement,
        model_count=found.count,
        version=__version__,
        **traits,
    )
    return record, achenes
