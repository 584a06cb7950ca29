"""Records, the timeline function, and the stores that keep them."""
