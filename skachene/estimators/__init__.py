"""What every estimator shares: base classes, and checks of parameters and samples."""
