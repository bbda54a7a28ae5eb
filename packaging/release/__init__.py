"""Builds the packages, and tries them as a user would. `scripts/package` runs this."""
