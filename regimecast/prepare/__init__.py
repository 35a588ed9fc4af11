"""From raw observations to a panel: calendar, gaps, outliers and transforms."""
