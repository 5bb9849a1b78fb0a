"""What is reported of a fruit: its status, its units and its row in a table."""
