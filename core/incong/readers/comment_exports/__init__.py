"""Reading of comments: tools' export layouts, reply linking, and redaction of commenters' names."""
