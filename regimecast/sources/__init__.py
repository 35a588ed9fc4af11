"""Where observations come from: FRED, files and the sample, and their snapshots."""
