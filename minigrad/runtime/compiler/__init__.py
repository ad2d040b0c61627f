"""The default executor: it turns a run into the source of a straight-line NumPy function.

`lowering` follows each kernel to get a `Program` of NumPy calls, `passes` improve it, `codegen`
writes it out, and `cache` keeps the resulting `Plan`. `plan.py` ties these together.
"""
