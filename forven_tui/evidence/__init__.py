"""The statistics that learning and review share: a run's strength, pooling by day, luck, and forward records."""
