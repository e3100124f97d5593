"""Model evaluation: metrics, comparisons, tables and plots."""
