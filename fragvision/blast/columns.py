"""What a blast log may hold. docs/blasts.md lists the same."""

from fragvision.blast.kuzram import FRIABLE, JOINTED, MASSIVE
from fragvision.geomech.columns import MODULUS, TENSILE, TOUGHNESS, UCS
from fragvision.tabular import columns as u
from fragvision.tabular.columns import Column, Kind

YES_OR_NO = dict.fromkeys(["yes", "y", "true", "x"], 1) | dict.fromkeys(
    ["no", "n", "false", "nil"], 0
)


def _words(name: str, synonyms: str, words: dict[str, float] | dict[str, int]) -> Column:
    return Column(name, synonyms, kind=Kind.WORD, words=words)


BURDEN = Column("burden_m", "B, burden", u.METRES, 0.3, 20)
POWDER_FACTOR = Column(
    "powder_factor_kg_m3",
    "q, PF, powder factor, specific charge, charge factor",
    u.KG_PER_M3,
    0.02,
    10,
)
SPACING_RATIO = Column(
    "spacing_ratio",
    "S/B, S over B, spacing ratio, spacing to burden, spacing to burden ratio, spacing/burden",
    {},
    0.3,
    5,
)
STIFFNESS = Column("stiffness_ratio", "H/B, H over B, stiffness, stiffness ratio, SR", {}, 0.3, 40)
BLOCK = Column("block_size_m", "XB, block size, in situ block size", u.METRES, 0.01, 30)
SITE = Column("site", "site, mine, quarry", kind=Kind.TEXT)
X50 = Column("p50_mm", "x50, P50, D50, mean fragment size, mean size", u.MILLIMETRES, 5, 5000)
BACKBREAK = Column(
    "backbreak_m", "BB, backbreak, surveyed backbreak, measured backbreak", u.METRES, 0, 50
)

DESIGN = [
    BURDEN,
    Column("spacing_m", "S, spacing, hole spacing", u.METRES, 0.3, 25),
    Column(
        "stemming_m", "T, ST, stemming, stemming length, stemming height, collar", u.METRES, 0.1, 30
    ),
    POWDER_FACTOR,
    STIFFNESS,
    SPACING_RATIO,
    Column("bench_height_m", "H, bench height, bench, face height", u.METRES, 0.5, 100),
    Column("hole_length_m", "L, hole length, hole depth, depth, drill depth", u.METRES, 0.5, 120),
    Column(
        "hole_diameter_mm",
        "d, hole diameter, diameter, hole size",
        u.MILLIMETRES,
        25,
        500,
    ),
    Column("subdrill_m", "J, subdrill, subdrilling, subgrade", u.METRES, 0, 6),
    Column("decking_m", "decking, deck, deck length, air deck", u.METRES, 0, 30),
    Column("inclination_deg", "inclination, hole inclination, angle, hole angle", u.DEGREES, 0, 90),
    Column("rows", "rows, number of rows, no of rows, NR", {}, 1, 200),
    Column(
        "hole_delay_ms",
        "hole delay, inter hole delay, delay, delay between holes",
        u.MILLISECONDS,
        0,
        2000,
    ),
    Column(
        "row_delay_ms", "row delay, inter row delay, delay between rows", u.MILLISECONDS, 0, 5000
    ),
    Column("explosive", "explosive, explosive type, type of explosive, product", kind=Kind.TEXT),
    Column("weight_strength", "RWS, weight strength, relative weight strength", u.PERCENT, 30, 250),
    Column(
        "charge_kg",
        "Q, charge, charge per hole, charge weight, CPH, av CPH, explosive per hole",
        u.KILOGRAMS,
        0.1,
        10_000,
    ),
    Column(
        "delay_charge_kg",
        "charge per delay, maximum charge per delay, CPD, MCPD, MIC, maximum instantaneous charge",
        u.KILOGRAMS,
        0.1,
        100_000,
    ),
    Column(
        "last_row_charge_kg",
        "last row charge, charge in last row, charge in the last row, LRC",
        u.KILOGRAMS,
        0.1,
        1e6,
    ),
    _words("presplit", "presplit, presplitting", YES_OR_NO),
    _words(
        "staggered",
        "pattern, drill pattern",
        YES_OR_NO | {"staggered": 1, "square": 0, "rectangular": 0},
    ),
]
ROCK = [
    Column(
        "domain",
        "domain, rock domain, geotechnical domain, rock type, rock, lithology",
        kind=Kind.TEXT,
    ),
    Column("density_t_m3", "density, rock density, rho", u.DENSITY, 0.8, 6),
    UCS,
    TENSILE,
    MODULUS,
    TOUGHNESS,
    Column("p_wave_m_s", "Vp, P wave, P wave speed, P wave velocity", u.SPEED, 300, 9000),
    Column("rmr", "RMR, rock mass rating", {}, 0, 100),
    Column("rqd_pct", "RQD", u.PERCENT, 0, 100),
    Column("joint_spacing_m", "joint spacing", u.METRES, 0.005, 30),
    BLOCK,
    Column("rock_factor", "A, rock factor", {}, 0.5, 30),
]
# What only a blast that has been fired and measured can have.
MEASURED = [
    X50,
    Column("p80_mm", "x80, P80, D80", u.MILLIMETRES, 5, 10_000),
    Column("uniformity", "uniformity, uniformity index", {}, 0.2, 10),
    Column("oversize_pct", "oversize", u.PERCENT, 0, 100),
    Column("fines_pct", "fines", u.PERCENT, 0, 100),
    Column("measured_rock_factor", "measured rock factor", {}, 0.01, 1000),
]
# From the measured blasts that were fired before it.
TRACKED = [
    Column("tracked_rock_factor", "tracked rock factor", {}, 0.01, 1000),
    Column("tracked_uniformity_factor", "tracked uniformity factor", {}, 0.01, 100),
]
OTHERS = [
    Column(
        "blast",
        "blast, blast id, blast name, blast number, number of blast, shot, shot id, "
        "shot number, shot no, id",
        kind=Kind.TEXT,
    ),
    Column("date", "date, blast date, date fired, fired, firing date, shot date", kind=Kind.DATE),
    SITE,
    Column("holes", "holes, hole nos, number of holes, no of holes", {}, 1, 10_000),
    Column(
        "total_charge_kg",
        "explosive, explosives, total explosive, total charge",
        u.KILOGRAMS,
        1,
        1e7,
    ),
    Column("powder_factor_kg_t", "q, PF, powder factor, specific charge", u.KG_PER_TONNE, 0.01, 4),
    Column(
        "burden_ratio",
        "B/S, burden to spacing, burden to spacing ratio, burden/spacing",
        {},
        0.2,
        3,
    ),
    Column("explosive_density_t_m3", "explosive density", u.DENSITY, 0.2, 1.8),
    Column("deviation_m", "W, deviation, drilling deviation, drill accuracy", u.METRES, 0, 3),
    Column("delay_scatter_ms", "delay scatter, timing scatter", u.MILLISECONDS, 0, 200),
    _words("rock_mass", "rock mass", {"friable": FRIABLE, "jointed": JOINTED, "massive": MASSIVE}),
    _words(
        "joint_condition",
        "joint condition",
        {"tight": 1, "relaxed": 1.5, "gouge": 2, "gouge filled": 2},
    ),
    _words(
        "joint_orientation",
        "joint orientation",
        {"dip out of face": 40, "strike across face": 30, "dip into face": 20},
    ),
    Column("vibration_k", "vibration K", {}, 10, 20_000),
    Column("vibration_alpha", "vibration alpha", {}, 0.3, 1.5),
    Column("vibration_beta", "vibration beta", {}, 0.5, 3.5),
]
LOGGED = [*DESIGN, BACKBREAK, *ROCK, *MEASURED[:-1], *OTHERS]
