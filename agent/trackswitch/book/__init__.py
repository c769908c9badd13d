"""One camera's tracks, shared by all its trackers. That is why an id survives a switch."""

from trackswitch.book.book import Book
from trackswitch.book.entry import Entry

__all__ = ["Book", "Entry"]
