"""The `anticip` command."""
