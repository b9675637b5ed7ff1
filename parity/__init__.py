"""Cases that compare pyfable with R."""
