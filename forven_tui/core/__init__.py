"""What every subject builds on: the database, the file journal, lists, filters, errors and times."""
