"""Real brokers, daemons and packets for the tests and benchmarks."""
