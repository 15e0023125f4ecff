"""Models that pick one row from each group of candidate rows. Nothing here knows about trees."""
