"""The parts of `scripts/compare-sanitizers`."""
