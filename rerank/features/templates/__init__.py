"""The feature families. Each says what fires at one node."""
