"""Finds orders to the model in what tools return, and follows their values into later calls."""
