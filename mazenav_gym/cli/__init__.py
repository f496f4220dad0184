"""The command line, the papers' experiments and the figures: all that knows both packages."""
