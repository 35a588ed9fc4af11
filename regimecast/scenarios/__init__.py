"""What-if forecasts."""
