"""From a file as people save it to a tsibble: cells, then the table in them, then its values."""
