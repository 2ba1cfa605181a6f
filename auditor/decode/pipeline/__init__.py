"""Decoding and counting through tf.data. The only package that imports TensorFlow."""
