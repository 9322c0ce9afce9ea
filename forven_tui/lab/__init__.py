"""Opens a lab and wires its services, which are all that a front end sees."""
