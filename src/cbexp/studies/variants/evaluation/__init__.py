"""What a variant run reports beyond the engine's metrics."""
