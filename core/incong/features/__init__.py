"""Lexical features and word embeddings."""
