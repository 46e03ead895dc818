"""This machine's readiness and disk: `doctor` and `gc`."""
