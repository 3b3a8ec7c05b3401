"""Labels, fitting and evaluating."""
