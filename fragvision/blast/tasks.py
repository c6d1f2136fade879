"""Backbreak, and the mean fragment size, as recipes for the table engine."""

from fragvision.blast import columns as c
from fragvision.blast.design import complete
from fragvision.blast.site_law import SiteLaw
from fragvision.geomech.columns import MODULUS
from fragvision.tabular.columns import METRES, Column
from fragvision.tabular.regressors.table import Regressor
from fragvision.tabular.tasks import Task

BACKBREAK = Task(
    name="backbreak",
    targets=[c.BACKBREAK],
    inputs=[*c.DESIGN, *c.ROCK, *c.MEASURED, *c.TRACKED],
    others=c.OTHERS,
    offset=0.5,
    derive=complete,
    spare={
        "spacing_ratio": "spacing_m",
        "bench_height_m": "stiffness_ratio",
        "hole_length_m": "stiffness_ratio",
        "charge_kg": "powder_factor_kg_m3",
    },
    group="site",
)

FRAGMENTATION = Task(
    name="fragmentation",
    targets=[Column("x50_m", c.X50.synonyms, METRES, 0.005, 5)],
    inputs=[
        c.SPACING_RATIO,
        c.STIFFNESS,
        Column("burden_diameter_ratio", "B/D, B over D, burden to diameter", {}, 5, 100),
        Column("stemming_ratio", "T/B, T over B, stemming to burden", {}, 0.1, 10),
        c.POWDER_FACTOR,
        c.BLOCK,
        MODULUS,
        c.SITE,
    ],
    models={"site-law": Regressor("A power law with each site's own level", SiteLaw)},
    default=["site-law"],
    group="site",
)
