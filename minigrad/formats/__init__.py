"""TensorFlow's files: checkpoints, graphs and event logs."""
