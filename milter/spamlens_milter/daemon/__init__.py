"""The processes of `spamlens serve`: a supervisor, a front that speaks the milter protocol, and workers."""
