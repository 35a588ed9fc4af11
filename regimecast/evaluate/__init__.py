"""Out-of-sample scoring: ex-post windows, backtests, tests and tuning."""
