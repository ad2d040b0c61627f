"""The ops, a family to a file.

An op is one block: its public function, then its record, which holds the kernel, the shape rule
and the gradient. Start with `arithmetic.py`.
"""
