"""When in a trial the units tell about a target."""
