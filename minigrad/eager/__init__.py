"""Computing at once: eager tensors, the gradient tape, and `function`, which leads back to graphs.

No op is defined here. Eager mode is a kind of graph that runs each op as it is added.
"""
