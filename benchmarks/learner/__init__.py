"""The default method against its goals. The tests hold the same figures on fewer seeds."""
