"""Runs wsdist and its baselines as subprocesses. Nothing here imports PyTorch."""
