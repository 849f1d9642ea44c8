"""A CPU compiler for StableHLO."""
