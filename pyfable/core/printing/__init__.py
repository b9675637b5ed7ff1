"""Numbers and tables, laid out as R prints them."""
