"""From a record to its mentions and codes."""
