"""Every feature through every interface, at a usual size and at ten times it, beside what its job needs at least."""
