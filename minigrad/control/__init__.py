"""Ops that hold Python or a whole graph: `cond`, `py_func`, printing and assertions."""
