"""Everything that needs Spark: the session, readers, UDFs, Delta writes and job bodies."""
