"""What a table may hold, and how headings and units are recognised."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto

from fragvision.errors import InputError

Units = Mapping[str, float]  # each spelling's size in the first one


def _units(*rows: tuple[str, float]) -> Units:
    return {name: size for names, size in rows for name in names.split()}


FOOT, POUND, PSI = 0.3048, 0.45359237, 0.00689475729
METRES = _units(
    ("m metre metres meter meters mtr mtrs", 1),
    ("mm", 1e-3),
    ("cm", 1e-2),
    ("ft feet foot", FOOT),
    ("in inch inches", FOOT / 12),
)
MILLIMETRES = {"mm": 1} | {name: 1e3 * size for name, size in METRES.items()}
MICROMETRES = _units(("um micron microns", 1), ("mm", 1e3))
KILOGRAMS = _units(
    ("kg kgs kg/hole kg/delay kg/d", 1), ("lb lbs lb/hole lb/delay", POUND), ("t", 1e3)
)
KG_PER_M = _units(("kg/m", 1), ("lb/ft", POUND / FOOT))
KG_PER_M3 = _units(
    ("kg/m3 kg/bcm kg/cum", 1), ("g/m3", 1e-3), ("lb/yd3 lb/cy lb/bcy", POUND / (3 * FOOT) ** 3)
)
KG_PER_TONNE = _units(("kg/t kg/ton kg/tonne", 1), ("g/t", 1e-3), ("lb/ton lb/st", 0.5))
DENSITY = _units(("t/m3 g/cm3 g/cc", 1), ("kg/m3", 1e-3), ("lb/ft3 pcf", POUND / FOOT**3 / 1e3))
MEGAPASCALS = _units(("MPa", 1), ("kPa", 1e-3), ("GPa", 1e3), ("Pa", 1e-6), ("psi", PSI))
GIGAPASCALS = {"GPa": 1} | {name: size / 1e3 for name, size in MEGAPASCALS.items()}
PASCALS = {"Pa": 1} | {name: size * 1e6 for name, size in MEGAPASCALS.items()}
TOUGHNESS = _units(("MPa.m0.5 MPa.m1/2 MPa.sqrt(m) MPa.m05", 1))
SPEED = _units(("m/s", 1), ("km/s", 1e3), ("ft/s", FOOT))
MILLISECONDS = _units(("ms msec", 1), ("s", 1e3))
DAYS = _units(("days day d", 1), ("h hours", 1 / 24), ("weeks", 7))
DEGREES = _units(("deg degree degrees", 1))
CELSIUS = _units(("C degC celsius", 1))
PERCENT = _units(("% percent wt% mass%", 1))
SHORT = {
    short: word
    for word, *shorts in map(
        str.split,
        [
            "height ht hgt",
            "length len lgth lngth",
            "diameter dia diam",
            "density dens",
            "weight wt",
            "stemming stem",
            "charge chg",
            "explosive expl",
            "maximum max",
        ],
    )
    for short in shorts
}
SIGNS = {
    "%": " pct ",
    "√": " sqrt ",
    "°": " deg ",
    "μ": "u",
    "\N{GREEK SMALL LETTER SIGMA}": "sigma ",
    "\N{GREEK SMALL LETTER RHO}": "rho ",
    "τ": "tau ",
}


class Kind(Enum):
    NUMBER = auto()
    TEXT = auto()
    DATE = auto()
    WORD = auto()  # one of `words`, or the number that it stands for


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    synonyms: str = ""  # between commas, without a unit
    units: Units = field(default_factory=dict)
    low: float = -math.inf  # beyond these, a value must be a slip or in another unit
    high: float = math.inf
    _: KW_ONLY
    kind: Kind = Kind.NUMBER
    words: Mapping[str, float] = field(default_factory=dict)

    @property
    def unit(self) -> str:
        return next(iter(self.units), "")


def tokens(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans(SIGNS))
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z])", " ", text).casefold())


def _base(words: Sequence[str]) -> str:
    return "".join(SHORT.get(word, word) for word in words)


def _unit_key(words: Sequence[str]) -> str:
    words = words[1:] if len(words) > 1 and words[0] == "in" else words
    return "".join(word for word in words if word != "per")


def find_unit(column: Column, words: Sequence[str]) -> str | None:
    key = _unit_key(words)
    return next((unit for unit in column.units if _unit_key(tokens(unit)) == key), None)


class Headings:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._exact = {column.name: column for column in columns}
        self._bases: dict[str, list[tuple[Column, str]]] = {}
        for column in columns:
            for name in filter(None, map(str.strip, column.synonyms.split(","))):
                self._bases.setdefault(_base(tokens(name)), []).append((column, name))

    def match(self, heading: str) -> tuple[Column, str | None] | None:
        """Its column, and its unit if it names one. A unit that cannot be converted is an error."""
        words = tokens(heading)
        if own := next((c for n, c in self._exact.items() if tokens(n) == words), None):
            return own, own.unit
        bracket = re.search(r"[(\[]([^()\[\]]+)[)\]]\W*$", heading)
        unit_words = tokens(bracket[1]) if bracket else []
        for cut in (len(words) - len(unit_words), *range(len(words), 0, -1)):
            if not (named := self._bases.get(_base(words[:cut]))):
                continue
            rest = words[cut:]
            for column, _ in named:
                if rest and (unit := self._unit(column, rest)) is not None:
                    return column, unit or None
            if not rest or rest in (["no"], ["nos"]):
                # Such as q and Q, or E and e, which only their case tells apart.
                exact = [pair for pair in named if pair[1] == heading.strip()]
                return (exact or named)[0][0], None
            if bracket and unit_words == rest and named[0][0].units:
                known = ", ".join(dict.fromkeys(u for column, _ in named for u in column.units))
                raise InputError(f"{heading}: {bracket[1]} is not one of the units {known}")
        return None

    def _unit(self, column: Column, words: list[str]) -> str | None:
        """Empty for only a symbol, as in "Burden (B)". There may be both: "Burden, B (m)"."""
        if unit := find_unit(column, words):
            return unit
        for cut in range(1, len(words) + 1):
            if any(other is column for other, _ in self._bases.get(_base(words[:cut]), [])):
                return find_unit(column, words[cut:]) if words[cut:] else ""
        return None
