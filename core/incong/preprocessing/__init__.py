"""Conversion of rows to items: language detection, paragraphs and boilerplate removal."""
