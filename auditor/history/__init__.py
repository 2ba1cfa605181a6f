"""What is stored of runs, and what follows from it: failures, baselines, incidents."""
