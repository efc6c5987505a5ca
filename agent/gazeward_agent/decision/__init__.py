"""Who is there, and since when: from evidence to states."""
