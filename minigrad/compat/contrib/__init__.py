"""The parts of `tf.contrib` that tutorials use."""
