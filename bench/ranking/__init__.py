"""Labelled conversations, and fitting the ranker to them."""
