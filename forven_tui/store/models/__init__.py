"""Peewee models. They are bound to no database: `Database` runs their queries."""
