"""`spamlens setup` and `spamlens doctor`: join spamlens to a mail system, and check the joints."""
