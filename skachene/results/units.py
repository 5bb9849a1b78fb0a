"""Units of length."""

from skachene.estimators.parameters import check_number

MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "um": 0.001}


def millimetres_per_unit(units: str | float | None) -> float:
    """The length of a unit that is named or given in millimetres. None leaves lengths alone."""
    check_number("units", units, 1e-12, also=(None, *MILLIMETRES))
    return MILLIMETRES[units] if isinstance(units, str) else units or 1.0
