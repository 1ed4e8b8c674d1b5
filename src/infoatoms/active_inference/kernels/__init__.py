"""The compiled steps of a trial. Each works in place on a block of subjects, packed as in `arrays`."""
