"""Writing StableHLO text. Nothing here knows of ATen."""
