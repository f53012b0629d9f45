"""From answers to results: per participant and per group, as a report, an export and a live status."""
