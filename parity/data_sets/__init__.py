"""How the bundled data sets are made from R's packages."""
