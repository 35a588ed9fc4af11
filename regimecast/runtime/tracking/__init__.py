"""What is kept and told about runs."""
