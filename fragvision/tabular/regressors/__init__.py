"""The regressors by name, and those that scikit-learn and its ecosystem lack."""
