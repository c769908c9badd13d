"""The two papers' experiments. Each one remakes a figure in docs/figures and prints its tables as Markdown."""
