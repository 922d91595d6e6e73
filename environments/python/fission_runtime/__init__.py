"""The parts of the Python runtime, under a name that no function will use."""
