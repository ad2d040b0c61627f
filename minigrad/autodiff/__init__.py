"""Reverse-mode differentiation: the backward walk, and ways to check and extend it."""
