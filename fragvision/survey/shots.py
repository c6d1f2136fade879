"""What is known of each photo before it is measured, from options or from a table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path, PureWindowsPath

from fragvision.errors import naming
from fragvision.frames.orthophotos import Orthophoto
from fragvision.scale.region import Area, Region
from fragvision.survey.areas import GivenArea, load_areas, parse_area
from fragvision.survey.scaling import Scaling
from fragvision.tabular.reading import Row, read_table

COLUMNS = {
    "photo": ["file", "file_name", "image", "path"],
    "blast": ["blast_id", "sample"],
    "mm_per_px": ["mm_px", "mm_per_pixel", "mm_pixel"],
    "ball_mm": ["ball", "ball_diameter_mm"],
    "line": [],
    "plane": [],
    "distance_m": ["distance"],
    "focal_35mm": [],
    "tilt_deg": ["tilt"],
    "region": ["roi"],
    "exclude": [],
}


@dataclass(frozen=True, kw_only=True)
class Shot:
    path: Path = Path()
    scaling: Scaling
    inside: Sequence[GivenArea] = ()
    outside: Sequence[GivenArea] = ()
    blast: str | None = None

    def absolute(self) -> "Shot":
        """For a process that works in another folder."""
        inside, outside = (
            [area.absolute() if isinstance(area, Path) else area for area in areas]
            for areas in (self.inside, self.outside)
        )
        return replace(self, path=self.path.absolute(), inside=inside, outside=outside)

    def region(self, orthophoto: Orthophoto | None = None) -> Region:
        def load(areas: Sequence[GivenArea]) -> list[Area]:
            return [area for given in areas for area in load_areas(given, orthophoto)]

        return Region(load(self.inside), load(self.outside))


def plan_shots(
    photos: Sequence[Path], usual: Shot, table: Path | None
) -> tuple[list[Shot], list[str]]:
    """A shot for each photo, or without any for each row of the table; and what went unused.

    What a row leaves empty is as `usual`. A mask that lies among the photos is not one of them.
    """
    shots, unused = {photo.resolve(): replace(usual, path=photo) for photo in photos}, []
    if table:
        contents = read_table(table, COLUMNS, needs=[["photo"]])
        unused += [f"{table}: the column {name!r} is not used" for name in contents.unknown]
        by_name, listed = defaultdict(list), set()
        for path in shots:
            by_name[path.name.casefold()].append(path)
        for row in contents.rows:
            shot = _shot(row, usual, table.parent)
            key = shot.path.resolve()
            if photos and key not in shots:
                if not (found := _ending_with(row, by_name[key.name.casefold()])):
                    unused.append(f"{row.place}: {row.cells['photo']} is not among the photos")
                    continue
                key = found
            if key in listed:
                raise row.error(f"{row.cells['photo']} is listed twice")
            listed.add(key)
            shots[key] = replace(shot, path=shots[key].path) if photos else shot
    areas = [area for shot in shots.values() for area in (*shot.inside, *shot.outside)]
    masks = {area.resolve() for area in areas if isinstance(area, Path)}
    return [shot for key, shot in shots.items() if key not in masks], unused


def _ending_with(row: Row, candidates: list[Path]) -> Path | None:
    tail = PureWindowsPath(row.cells["photo"].casefold()).parts
    found = [p for p in candidates if Path(str(p).casefold()).parts[-len(tail) :] == tail]
    if len(found) > 1:
        raise row.error(f"{len(found)} photos are named {row.cells['photo']}; give its folder too")
    return found[0] if found else None


def _shot(row: Row, usual: Shot, folder: Path) -> Shot:
    if "photo" not in row.cells:
        raise row.error("no photo is named")
    given = {
        name: row.cells.get(name) if name in ("line", "plane") else row.number(name)
        for name in (column.name for column in fields(Scaling))
    }
    own: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    with naming(row.place):
        scaling = Scaling(**own)  # type: ignore[arg-type]
        base = Scaling(focal_35mm=usual.scaling.focal_35mm) if scaling.given else usual.scaling
        inside, outside = (
            [
                parse_area(text.strip(), folder)
                for text in row.cells.get(name, "").split("|")
                if text
            ]
            for name in ("region", "exclude")
        )
        return Shot(
            path=folder / row.cells["photo"].replace("\\", "/"),
            scaling=replace(base, **own),  # type: ignore[arg-type]
            inside=inside or usual.inside,
            outside=[*usual.outside, *outside],
            blast=row.cells.get("blast", usual.blast),
        )
