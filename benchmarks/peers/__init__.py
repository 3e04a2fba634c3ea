"""The tools that genewire is compared with. Each is imported where it is used, to keep timings fair."""
