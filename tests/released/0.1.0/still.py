"""A user's tracker. The stored benchmark is keyed by this file's bytes, so leave it as it is."""


class Still:
    def update(self, image):
        return [(1, 80, 60, 30, 70)]
