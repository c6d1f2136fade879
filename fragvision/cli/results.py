"""A sample's result, as tables for a person."""

from collections.abc import Sequence
from typing import Any

from fragvision.cli.terminal import cell, print_table
from fragvision.report.wording import fit_terms

Json = dict[str, Any]


def print_result(result: Json, percentiles: Sequence[float]) -> None:
    names = [f"p{p:g}" for p in percentiles]

    def row(title: str, part: Json) -> list[object]:
        return [title, part["fragments"], *(part[f"{name}_mm"] for name in names)]

    rows = [
        row(photo["path"] + "".join(f" ({flag})" for flag in photo["flags"]), photo)
        for photo in result["photos"]
    ]
    rows += [row(f"Blast {name}", blast) for name, blast in result["blasts"].items()]
    if len(result["photos"]) > 1:
        kind = "files" if any(photo["video"] for photo in result["photos"]) else "photos"
        rows.append(row(f"All {result['photos_pooled']} {kind}", result))
    if result["p80_mm"] is not None:
        intervals = (" to ".join(map(cell, result[f"{name}_interval_mm"])) for name in names)
        rows.append(["90% interval", "", *intervals])
    print_table(["Photo", "Fragments", *(f"{name.upper()} mm" for name in names)], rows)
    print()
    for photo in result["photos"]:
        if video := photo["video"]:
            states = ", ".join(f"{state} for {s:.1f} s" for state, s in video["state_s"].items())
            belt = f" {cell(video['travel_m'])} m of belt at {cell(video['speed_m_s'])} m/s."
            print(f"{cell(photo['path'])}: {states}.{belt * bool(video['travel_m'])}\n")
    if result["p80_mm"] is not None:
        _print_sieves(result)
        _print_figures(result)
        print()


def _print_sieves(result: Json) -> None:
    def passing(sieve: Json) -> list[str]:
        return [
            sieve["sieve"],
            "extrapolated" * sieve["extrapolated"],
            f"{sieve['passing_pct']:.1f}",
        ]

    print_table(["Sieve", "", "Passing %"], map(passing, result["sieves"]), names=2)
    print()
    if specification := result["specification"]:
        rows = [
            [
                *passing(s),
                f"{s['min_pct']:g} to {s['max_pct']:g}",
                "pass" if s["passed"] else "FAIL",
            ]
            for s in specification["sieves"]
        ]
        print_table(["Specification", "", "Passing %", "Limits %", ""], rows, names=2)
        print(f"\nThe sample {'passes' if specification['passed'] else 'FAILS'}.\n")


def _print_figures(result: Json) -> None:
    from fragvision.sizing.fits import FIT_NAMES

    shown = {
        key: cell(value) for key, value in result.items() if not isinstance(value, dict | list)
    }
    print(
        f"Top size {shown['top_size_mm']} mm. "
        f"Over {result['oversize_mm']:g} mm: {result['oversize_pct']:.1f}%. "
        f"Under {result['fines_mm']:g} mm: {result['fines_pct']:.1f}%."
    )
    print("Cu {cu}, Cc {cc}, elongation {elongation}, roundness {roundness}.".format(**shown))
    for name, fit in result["fits"].items():
        print(f"{FIT_NAMES[name]}: {fit_terms(fit)}; RMSE {fit['rmse_pct']:.1f} points.")
