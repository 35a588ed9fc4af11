"""What a run leaves behind: tables, exports and the live record."""
