"""Facets become memories here."""
