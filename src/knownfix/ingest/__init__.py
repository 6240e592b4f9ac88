"""The ways into the database: adding files, syncing sites, and deriving the rest."""
