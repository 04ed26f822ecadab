"""Act on verdicts: the milter daemon, its policy and the command line."""
