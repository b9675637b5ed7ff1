"""Double seasonal Holt-Winters (Taylor 2003)."""
