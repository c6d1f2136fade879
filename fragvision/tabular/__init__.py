"""The engine for small tables: reading, regressors, tuning, scoring and explaining."""
