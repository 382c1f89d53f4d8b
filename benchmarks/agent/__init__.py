"""The agent against its goals and its peers. The tests hold the same figures on fewer seeds."""
