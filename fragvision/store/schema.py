"""The store's tables. Version n is what the first n scripts make, and none is ever changed."""

MIGRATIONS = [
    """
    CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE cameras (
        name TEXT PRIMARY KEY,
        scale TEXT, width INTEGER, height INTEGER,  -- the frame size for which that scale holds
        tonnes_per_weight REAL,
        sampled BLOB,  -- a PNG thumbnail of a pile's last sample
        blast TEXT COLLATE NOCASE  -- that new readings are tagged with
    );
    CREATE TABLE readings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        camera TEXT NOT NULL, start_s REAL NOT NULL, end_s REAL NOT NULL, state TEXT NOT NULL,
        stage TEXT NOT NULL, blast TEXT COLLATE NOCASE,
        p20_mm REAL, p50_mm REAL, p80_mm REAL, fines_pct REAL, oversize_pct REAL,
        fragments INTEGER NOT NULL, good_s REAL NOT NULL, largest_mm REAL, speed_m_s REAL,
        travel_m REAL, covered_m REAL, tonnes REAL, dropped INTEGER NOT NULL, model TEXT NOT NULL,
        UNIQUE (camera, start_s)
    );
    CREATE INDEX readings_by_blast ON readings (blast, stage) WHERE blast IS NOT NULL;
    CREATE INDEX readings_in_time ON readings (camera, start_s, p50_mm, p80_mm, state);
    CREATE TABLE tallies (
        reading INTEGER PRIMARY KEY REFERENCES readings ON DELETE CASCADE, tally BLOB NOT NULL
    );
    CREATE TABLE alarms (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        camera TEXT NOT NULL, time_s REAL NOT NULL, alarm TEXT NOT NULL, active INTEGER NOT NULL,
        state TEXT NOT NULL, detail TEXT NOT NULL, snapshot BLOB,
        UNIQUE (camera, alarm, time_s)
    );
    CREATE TABLE samples (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        blast TEXT COLLATE NOCASE, stage TEXT NOT NULL, time_s REAL NOT NULL,
        kind TEXT NOT NULL,  -- pile, belt or camera: only weights of one kind can be added
        source TEXT NOT NULL, identity TEXT NOT NULL UNIQUE, model TEXT NOT NULL,
        tally BLOB NOT NULL
    );
    CREATE INDEX samples_by_blast ON samples (blast);
    CREATE TABLE blasts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        record TEXT NOT NULL  -- JSON, by the names of the log's columns
    );
    CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL, sha256 TEXT NOT NULL UNIQUE, added_s REAL NOT NULL,
        model TEXT NOT NULL, settings TEXT NOT NULL,  -- both JSON
        p80_mm REAL
    );
    CREATE TABLE edits (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        tool TEXT NOT NULL, points TEXT NOT NULL
    );
    CREATE INDEX edits_by_photo ON edits (photo);
    CREATE TABLE sums (  -- of each blast's readings, so that a year of them is added only once
        blast TEXT COLLATE NOCASE, stage TEXT, readings TEXT NOT NULL, tally BLOB NOT NULL,
        PRIMARY KEY (blast, stage)
    );
    """,
]
