"""Self-hosted memory for AI agents."""
