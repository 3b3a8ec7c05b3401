"""Reading the files that people really save, with neither Spark nor torch."""
