"""One SQLite file with a site's readings, alarms, samples and blasts."""
