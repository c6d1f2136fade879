"""Numbers as a person reads them, in the terminal and in reports alike. Quick to import."""

from collections.abc import Mapping


def figure(value: float, thousands: str = "") -> str:
    """Three significant digits from 1 to 999, and no exponent."""
    return f"{value:{thousands}.{sum(abs(value) < bound for bound in (10, 100))}f}"


def fit_terms(fit: Mapping[str, float]) -> str:
    """A fitted distribution's parameters, from its entry in a result."""
    return ", ".join(
        f"{name.removesuffix('_mm')} {figure(value)}{' mm' * name.endswith('_mm')}"
        for name, value in fit.items()
        if name != "rmse_pct"
    )
