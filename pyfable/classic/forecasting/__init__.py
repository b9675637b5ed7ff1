"""R's forecast package. The name `forecast` itself is taken by the function."""
