"""Recipes that learn the canopy mask and the estimator's prior from rendered bushes alone."""
