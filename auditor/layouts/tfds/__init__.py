"""Directories that TensorFlow Datasets prepared: a layout over TFRecord, ArrayRecord or Parquet."""
