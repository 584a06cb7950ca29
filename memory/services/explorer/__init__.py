"""What the explorer page reads and does. Its routes are for that page alone, and may change."""
