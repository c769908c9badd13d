"""The two papers' experiments. Each remakes a figure in docs/figures and prints its tables as Markdown."""
