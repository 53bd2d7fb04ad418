"""All SQL: the tables of `state.db`, the files of `sqldb` sandboxes, and streams of events."""
