"""Mappings: what a user, or this package, declares that a sender's JSON records mean."""
