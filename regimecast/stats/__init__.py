"""Statistical model families that work on plain arrays, without a panel."""
