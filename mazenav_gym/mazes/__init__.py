"""The `Maze` record, its file formats, its generator and the built-in maps."""
