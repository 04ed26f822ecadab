"""The review page. Everything that it shows of a message is hostile."""
