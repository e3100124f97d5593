"""Article graphs, whose nodes are a headline and its paragraphs: features, edges and message passing."""
