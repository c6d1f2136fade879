"""The properties of intact rock, which the blast log holds too."""

from fragvision.tabular import columns as u
from fragvision.tabular.columns import Column

UCS = Column(
    "ucs_mpa",
    "UCS, sigma c, compressive strength, uniaxial compressive strength, "
    "unconfined compressive strength",
    u.MEGAPASCALS,
    0.5,
    700,
)
TENSILE = Column(
    "tensile_mpa",
    "BTS, sigma t, TS, tensile, tensile strength, Brazilian tensile strength",
    u.MEGAPASCALS,
    0.02,
    80,
)
MODULUS = Column(
    "modulus_gpa",
    "E, YM, modulus, Young's modulus, Young modulus, elastic modulus, modulus of elasticity",
    u.GIGAPASCALS,
    0.05,
    250,
)
TOUGHNESS = Column(
    "toughness_mpa_m05",
    "KIC, K1C, toughness, fracture toughness, mode I fracture toughness, mode I toughness",
    u.TOUGHNESS,
    0.005,
    15,
)
