"""Variables, their initializers, and scopes that share them by name."""
