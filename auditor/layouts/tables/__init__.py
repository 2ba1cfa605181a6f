"""Folders of Parquet files, and tables with a log."""
