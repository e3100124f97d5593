"""Labelled examples generated from an unlabelled corpus."""
