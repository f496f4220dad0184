"""Running episodes: through any Gymnasium environment, or through its compiled kernel."""
