"""Trains methods on the same folds with the same budget, and reports how they did."""
