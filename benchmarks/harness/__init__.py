"""Measurement of commands and calls in fresh processes, and generation of their inputs."""
