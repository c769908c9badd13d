"""The trackers. Each pairs a finder, which proposes boxes, with a way of carrying tracks between finds."""
