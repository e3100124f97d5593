"""Language rules for paragraphs, sentences, tokens, numbers and boilerplate."""
