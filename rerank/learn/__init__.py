"""Models over groups of candidate rows. Nothing here knows about trees."""
