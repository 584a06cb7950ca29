"""Episodes to claims, entities and facts; the worker."""
