"""The client for training jobs, which is a distribution of its own."""

import sys
from importlib import import_module
from pathlib import Path

CLIENT = Path(__file__).parents[2] / "deploy/client"
sys.path.append(str(CLIENT))
auditor_gate = import_module("auditor_gate")
