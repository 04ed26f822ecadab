"""The commands of `spamlens`, one module each."""
