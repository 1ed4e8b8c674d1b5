"""Claims as named contrasts on stored results, each with an effect, an interval and a verdict."""
