"""The verifier: a cross-encoder that compares a headline with evidence from its story."""
