"""The builders, at the import path that existing scripts use."""
