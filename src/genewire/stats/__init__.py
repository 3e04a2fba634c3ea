"""Statistical routines on NumPy arrays, with one implementation of each. They know no data set or file."""
