"""HDF5, and what is built on it, such as NetCDF-4."""
