"""The state folder's files, and the copies in --out."""
