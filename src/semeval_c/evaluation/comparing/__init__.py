"""`compare` and `make compare`: running several systems on several domains, and the report of that."""
