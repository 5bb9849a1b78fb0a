"""Files of any subject: reading text and tables, size limits, and safe writing."""
