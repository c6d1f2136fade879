import csv

import numpy as np
import pytest

from fragvision import InputError
from fragvision.blast.columns import LOGGED
from fragvision.blast.design import predicted_sizes, x50_per_rock_factor
from fragvision.blast.feedback import open_log
from fragvision.blast.forecast import Forecaster
from fragvision.blast.log import import_blasts, read_log
from fragvision.blast.optimise import STEPS, Brief, optimise
from fragvision.blast.simulated import designs, outcome
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import Tally
from fragvision.store.database import insert, open_store
from fragvision.store.readings import Choice, keep_reading, tag
from fragvision.tabular.sheets import read_sheet
from fragvision.tabular.tasks import THEORY, rows_of

COUNT = 40


def tally(p50_mm):
    passing = (np.arange(4000) + 0.5) / 4000
    return Tally.of(SizeCurve(p50_mm * np.log2(1 / passing) ** (1 / 1.5), np.ones(4000)))


def measure(store, blast, p50_mm, stage="muck-pile"):
    row = {"blast": blast, "stage": stage, "time_s": 0, "kind": "pile", "source": "", "model": ""}
    with store:
        insert(
            store,
            "samples",
            row | {"identity": f"{blast}{p50_mm}", "tally": tally(p50_mm).packed()},
        )


def add(store, table, **options):
    return import_blasts(store, read_sheet(table, LOGGED), **options)


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "site.db", create=True) as store:
        yield store


@pytest.fixture
def mine(store):
    table, rock = designs(COUNT, seed=1)
    p50_mm, table["backbreak_m"] = outcome(table, rock, seed=1)
    add(store, rows_of(table, np.random.default_rng(0).permutation(COUNT)))  # dates give the order
    for blast, size_mm in zip(table["blast"], p50_mm, strict=True):
        measure(store, blast, size_mm)
    return table, rock


def at(log, number):
    return list(log["blast"]).index(f"SIM-{number:03}")


def test_importing_twice_doubles_nothing(store):
    design = {"Blast": ["a", "b"], "B": [3, 4], "Stemming (m)": [2, 3]}
    assert add(store, design) == {"new": 2}
    assert add(store, design) == {"unchanged": 2}
    assert add(store, {"blast": ["A", "c"], "Back break (ft)": ["NIL", 10]}) == {
        "extended": 1,
        "new": 1,
    }
    with pytest.raises(InputError, match=r"line 2: blast b has burden_m 4\.0 in the log, and 5"):
        add(store, {"blast": ["d", "b"], "B": [3, 5]})
    assert list(read_log(store)["blast"]) == ["a", "b", "c"]
    assert add(store, {"blast": ["b"], "B": [5]}, update=True) == {"changed": 1}
    assert read_log(store)["backbreak_m"] == pytest.approx([0, np.nan, 3.048], nan_ok=True)


def test_unnamed_rows_are_neither_doubled_nor_lost(store):
    table = {"B": [3, 3, 4], "S": [4, 4, 5]}
    assert (add(store, table), add(store, table)) == ({"new": 3}, {"unchanged": 3})
    surveyed = table | {"backbreak": [1, None, 2]}
    assert (add(store, surveyed)["extended"], add(store, surveyed)) == (2, {"unchanged": 3})
    assert add(store, {"B": [4], "S": [5], "backbreak": [3]}) == {"new": 1}


def test_metrics_invert_kuz_ram_and_ignore_crushed_rock(store):
    add(store, {"blast": ["a", "b"], "B": [4, 4], "S": [5, 5], "H": [10, 10], "Q": [100, 100]})
    measure(store, "A", 300)
    for blast in "ab":
        measure(store, blast, 30, "crushed")
    log = open_log(store, 300, 600)
    assert [log[name][0] for name in ("p50_mm", "uniformity", "fines_pct")] == pytest.approx(
        [300, 1.5, 50], rel=0.02
    )
    assert log["within_pct"][0] == pytest.approx(50 - 100 * 0.5 ** (2**1.5), abs=1)
    assert log["measured_rock_factor"][0] * x50_per_rock_factor(log)[0] == pytest.approx(
        300, rel=0.01
    )
    assert np.isnan(log["p50_mm"][1])


def test_a_cameras_readings_count_for_the_blast_that_they_are_tagged_with(store):
    row = {"camera": "a", "state": "good", "fragments": 1, "good_s": 1, "dropped": 0, "model": ""}
    with store:
        for n, (size_mm, stage) in enumerate(
            [(100, "run-of-mine"), (400, "run-of-mine"), (9, "crushed")]
        ):
            keep_reading(
                store, row | {"start_s": n, "end_s": n + 1, "stage": stage}, tally(size_mm)
            )
    for start_s, size_mm in ((0, 100), (1, 400)):
        with store:
            tag(store, Choice(camera="a", end_s=9), None)
            tag(store, Choice(camera="a", start_s=start_s, end_s=1 + 8 * start_s), "B1")
        assert open_log(store)["p50_mm"] == pytest.approx([size_mm], rel=0.01)


def test_the_rock_factor_is_tracked_for_each_domain(store, mine):
    log = open_log(store)
    later = log["tracked_blasts"] >= 3
    errors = np.log(predicted_sizes(log, 25, 1000)["predicted_p50_mm"] / log["p50_mm"])[later]
    unfed = np.log(7 * x50_per_rock_factor(log) / log["p50_mm"])[later]
    assert np.abs(errors).mean() < 0.13 < np.abs(unfed).mean() / 2


def test_nothing_leaks_into_a_forecast(store, mine):
    def forecast(**options):
        log = open_log(store)
        found = Forecaster.of(log, at(log, 25), **options).report(3, 1000)
        return {name: own[0] for name, own in found.items()}

    before, estimated = forecast(), forecast(fired=True)
    twin = {"blast": ["twin"], "date": [mine[0]["date"][24]], "B": [4], "backbreak": [30]}
    add(store, twin | {"P50": [2000], "S": [5], "H": [12], "Q": [99], "T": [3]})
    add(store, {"blast": mine[0]["blast"][24:], "backbreak": [20] * 16}, update=True)
    for blast in mine[0]["blast"][25:]:
        measure(store, blast, 2000)
    assert (forecast(), forecast(fired=True)) == (before, estimated)
    measure(store, "SIM-025", 2000)
    assert forecast() == before
    assert forecast(fired=True)["backbreak_m"] != estimated["backbreak_m"]
    measure(store, "SIM-024", 2000)
    assert forecast()["backbreak_m"] != before["backbreak_m"]


def test_surveys_correct_the_theory_from_the_first(store, mine):
    log = open_log(store)
    first = Forecaster.of(log, at(log, 1)).report(None, 1000)
    assert (first["basis"][0], first["backbreak_m"]) == ("uncalibrated", log[THEORY][at(log, 1)])
    errors = {}
    for number in (2, 3, 4, 5, 6, 36, 37, 38, 39, 40):
        found, truth = Forecaster.of(log, at(log, number)), mine[0]["backbreak_m"][number - 1]
        assert found.surveys == number - 1
        own = found.predicted(found.design)["prediction"][0], log[THEORY][at(log, number)]
        errors[number] = np.abs(np.array(own) - truth)
    early, late = np.array(list(errors.values())).reshape(2, 5, 2).mean(axis=1)
    assert early[0] < early[1]
    assert late[0] < late[1] / 3


@pytest.mark.parametrize("number", [1, 40])
def test_the_chance_of_passing_a_limit_fits_the_interval(store, mine, number):
    log = open_log(store)
    found = Forecaster.of(log, at(log, number))
    ends = found.predicted(found.design)
    chances = [found.chance_over(ends[name][0]) for name in ("low", "prediction", "high")]
    assert chances == pytest.approx([0.95, 0.5, 0.05], abs=0.08)


def test_the_next_design_is_consistent_safe_and_better(store, mine):
    log = open_log(store)
    brief = Brief(p80_mm=600, bounds={"burden_m": (3.6, 4.6)}, delay_charge_kg=140)
    found = optimise(log, at(log, COUNT), brief).front
    burden, spacing, stemming, charge = (found[name] for name in STEPS)
    assert len(burden) > 5
    assert found["powder_factor_kg_m3"] == pytest.approx(charge / (burden * spacing * 12))
    kept = [burden >= 3.6, burden <= 4.6, charge <= 140, stemming >= 0.7 * burden - 1e-9]
    kept += [
        stemming >= 2.8,
        spacing >= burden,
        spacing <= 2 * burden,
        found["kuz_ram_p80_mm"] <= 600,
    ]
    assert np.all(kept)
    by_cost = found["cost_per_m3"].argsort()
    assert (np.diff(found["backbreak_m"][by_cost]) < 0).all()
    true_m = outcome(found, mine[1][-1].repeat(len(burden)))[1]
    assert true_m[by_cost[-1]] < 0.85 * true_m[by_cost[0]]
    with pytest.raises(InputError, match="has a P80 of at most 50 mm"):
        optimise(log, at(log, COUNT), Brief(p80_mm=50))


def test_without_surveys_burden_and_stemming_are_not_chosen(store):
    add(store, table := designs(12, seed=2)[0])
    found = optimise(open_log(store), 11, Brief(p80_mm=900, oversize_pct=30))
    assert found.basis == "uncalibrated"
    assert len(set(found.front["charge_kg"])) > 1
    for name in ("burden_m", "stemming_m"):
        assert set(found.front[name]) == {table[name][-1]}


def test_the_commands(store, mine, command, tmp_path):
    def table(*arguments):
        done = command("blast", *arguments, "--csv")
        assert done.returncode == 0, done.stderr
        assert command("blast", *arguments).returncode == 0
        return list(csv.DictReader(done.stdout.splitlines()))

    (tmp_path / "next.csv").write_text(
        "Shot;Rock type;Burden (ft);S (ft);T (ft);H (ft);Charge (lb);Crew\n"
        "=next;oxide;13,1;16,4;12;39,4;280;A"
    )
    assert "burden_m, converted from ft" in command("blast", "import", "next.csv").stdout
    assert [row["blast"] for row in table("log")][-1] == "'=next"
    assert len(table("metrics")) == COUNT + 1
    (forecast,) = table("forecast", "--limit", 30)
    assert (forecast["basis"], float(forecast["over_limit_pct"]) < 1) == (
        "calibrated on 40 surveys",
        True,
    )
    options = "--p80", 600, "--burden", "3.5:4.5", "--ahp", "backbreak/cost=3", "--out", "next"
    ranked = table("optimize", *options)
    assert [row["rank"] for row in ranked[:2]] == ["1", "2"]
    assert (tmp_path / "next/front.png").stat().st_size > 10_000


def test_the_tables_that_people_really_saved(real_data, command):
    def imported(name, *options):
        done = command(
            "blast", "import", real_data / "messy" / name, "--store", f"{name}.db", *options
        )
        return done.stdout + done.stderr

    assert "70 new" in imported("Backbreak.csv")
    assert "70 unchanged" in imported("Backbreak.csv")
    assert "262 new" in imported("three_header_rows.csv")
    assert "line 141: Depth (m) is '11-Jan', which is not a number" in imported("shot_log.csv")
    assert "993 new" in imported("shot_log.csv", "--skip-bad")
