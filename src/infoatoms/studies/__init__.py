"""Each experiment, as plain functions of typed settings."""
