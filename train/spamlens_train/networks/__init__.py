"""The torch networks that recipes put together."""
