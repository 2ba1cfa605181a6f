"""Point clouds, lidar sweeps and robot logs."""
