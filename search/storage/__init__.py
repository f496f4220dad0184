"""Files: run directories, checkpoints and settings. JSON, CSV and .npz; never pickle."""
