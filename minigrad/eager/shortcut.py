def make_shortcut(trace, args, tensors):
    return None
