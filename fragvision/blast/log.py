"""The blast log in the store."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fragvision.blast.columns import BACKBREAK, DESIGN, LOGGED, MEASURED
from fragvision.errors import InputError, NotFoundError
from fragvision.geomech.columns import TOUGHNESS
from fragvision.store.database import Store, insert
from fragvision.tabular.columns import Kind
from fragvision.tabular.sheets import Sheet, Values
from fragvision.tabular.tasks import given

if TYPE_CHECKING:
    from fragvision.tabular.model import Model

OUTCOMES = {BACKBREAK.name, *(column.name for column in MEASURED)}
Record = dict[str, Any]


def _records(sheet: Sheet) -> Iterator[tuple[str, Record]]:
    known = {name: given(own) for name, own in sheet.values.items()}
    lists = {name: own.tolist() for name, own in sheet.values.items()}
    for row, place in enumerate(sheet.places):
        if record := {name: lists[name][row] for name in lists if known[name][row]}:
            yield place, record


def _unnamed(record: Record, seen: Counter[str]) -> str:
    """A name from its values, and from how many rows of the file have had just the same."""
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:8]
    seen[digest] += 1
    return f"row-{digest}" + f"-{seen[digest]}" * (seen[digest] > 1)


def import_blasts(store: Store, sheet: Sheet, *, update: bool = False) -> Counter[str]:
    """All of it or nothing. Gives how many blasts were new, extended, changed and unchanged.

    A blast gains whatever it lacked. A value that it already has changes only with `update`.
    """
    if not sheet.values.keys() & {*OUTCOMES, *(column.name for column in DESIGN)}:
        raise InputError("the table has no part of a design, and no backbreak")
    counts, seen, places = Counter[str](), Counter[str](), dict[str, str]()
    records = list(_records(sheet))
    if "blast" not in sheet.values:
        for _, record in records:
            record["blast"] = _unnamed(record, seen)
    with store:
        taken = {record.get("blast") for _, record in records}
        for place, record in records:
            if not (name := record.pop("blast", "")):
                raise InputError(f"{place}: the blast has no name")
            if (first := places.setdefault(name.casefold(), place)) != place:
                raise InputError(f"{place}: blast {name} is on {first} as well")
            if "blast" not in sheet.values:
                _adopt(store, name, record, taken)
            counts[_keep(store, name, record, place, update)] += 1
    return counts


def with_toughness(sheet: Sheet, model: "Model") -> Sheet:
    """Predicted for the blasts that have none, but have the tests that the model goes by."""
    if model.data.target != TOUGHNESS.name:
        raise InputError(f"the model predicts {model.data.target}, not toughness")
    values, notes = model.completed(sheet.values), list(sheet.notes)
    tested = np.all([given(values[name]) for name, _ in model.learner.encoder.parts], axis=0)
    found, wanted = model.predicted(values), tested & ~given(values[TOUGHNESS.name])
    notes.append(f"Toughness is predicted for {wanted.sum()} blasts.")
    notes += [
        f"{sheet.places[n]}: {found['warning'][n]}"
        for n in np.flatnonzero(wanted)
        if found["warning"][n]
    ]
    own = np.where(wanted, np.maximum(found["prediction"], TOUGHNESS.low), values[TOUGHNESS.name])
    return replace(sheet, values=sheet.values | {TOUGHNESS.name: own}, notes=notes)


def _adopt(store: Store, name: str, record: Record, taken: set[str | None]) -> None:
    """An unnamed row that was imported before its survey is the same blast, and takes its name."""
    before = _unnamed({k: v for k, v in record.items() if k not in OUTCOMES}, Counter())
    query = "SELECT name FROM blasts WHERE name >= ?1 AND name < ?1 || '.' ORDER BY id"
    if earlier := [own for (own,) in store.execute(query, [before]) if own not in taken]:
        for table, column in (("blasts", "name"), ("samples", "blast"), ("readings", "blast")):
            renamed = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?"
            if not store.execute(renamed, [name, earlier[0]]).rowcount and table == "blasts":
                return


def _keep(store: Store, name: str, record: Record, place: str, update: bool) -> str:
    row = store.execute("SELECT record FROM blasts WHERE name = ?", [name]).fetchone()
    if row is None:
        insert(store, "blasts", {"name": name, "record": json.dumps(record)})
        return "new"
    old = json.loads(row[0])
    differing = [key for key in record if key in old and not _alike(old[key], record[key])]
    if differing and not update:
        key = differing[0]
        raise InputError(
            f"{place}: blast {name} has {key} {old[key]} in the log, and {record[key]} here. "
            "Give --update to change it, or another name if it is another blast"
        )
    store.execute("UPDATE blasts SET record = ? WHERE name = ?", [json.dumps(old | record), name])
    return "changed" if differing else "extended" if record.keys() - old.keys() else "unchanged"


def _alike(one: Any, other: Any) -> bool:
    if isinstance(one, str):
        return bool(one.casefold() == other.casefold())
    return math.isclose(one, other, rel_tol=1e-6)


def is_empty(store: Store) -> bool:
    named = (f"SELECT 1 FROM {table} WHERE blast IS NOT NULL" for table in ("samples", "readings"))
    return not store.execute(" UNION ALL ".join(["SELECT 1 FROM blasts", *named])).fetchone()


def read_log(store: Store) -> Values:
    """In the order of import, with the columns that any blast has, and always the names.

    A blast that has been measured but not yet imported comes last, with nothing but its name.
    """
    rows = store.execute("SELECT name, record FROM blasts ORDER BY id")
    records = [{"blast": name} | json.loads(record) for name, record in rows]
    named = "SELECT blast FROM samples UNION SELECT blast FROM readings WHERE blast IS NOT NULL"
    query = f"SELECT blast FROM ({named}) WHERE blast NOT IN (SELECT name FROM blasts)"
    records += [{"blast": name} for (name,) in store.execute(query) if name]
    if not records:
        raise InputError("the log has no blasts; fragvision blast import reads them from a table")
    present, values = set().union(*records), Values()
    for column in sorted(LOGGED, key=lambda column: column.name not in ("blast", "date")):
        if column.name in present:
            text = column.kind in (Kind.TEXT, Kind.DATE)
            own = [record.get(column.name, "" if text else np.nan) for record in records]
            values[column.name] = np.array(own, object if text else float)
    return values


def find_blast(log: Values, name: str | None) -> int:
    """Without a name, the last one."""
    names = [own.casefold() for own in log["blast"]]
    if name is not None and name.strip().casefold() not in names:
        raise NotFoundError(f"no blast {name!r}; the last ones are {', '.join(log['blast'][-5:])}")
    return len(names) - 1 if name is None else names.index(name.strip().casefold())
