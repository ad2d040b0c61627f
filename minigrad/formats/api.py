"""The names that this package adds to the top of `tf`."""

__all__: list[str] = []
