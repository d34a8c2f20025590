"""Backups. Whichever database a site uses, a backup holds it as one SQLite file, which any later version opens."""
