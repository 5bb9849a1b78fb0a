"""Points and counts that people made, and the maps that they were made on."""
