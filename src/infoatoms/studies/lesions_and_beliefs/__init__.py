"""Each paper's method on the other's system: lesions of trained networks, and PID of an agent's beliefs."""
